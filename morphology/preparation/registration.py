"""Carrying the reference band's geometry and mask to another band's pixel grid."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.images import BandImage
from morphology.preparation.ellipse import Ellipse


@dataclass(frozen=True, slots=True, eq=False)
class PixelMap:
    """The affine map from one band's pixel coordinates to another's."""

    matrix: NDArray[np.float64]
    offset: NDArray[np.float64]

    @classmethod
    def between(cls, origin: BandImage, target: BandImage) -> Self:
        if origin.to_sky is None or target.to_sky is None:
            matrix = np.eye(2) * (origin.pixel_scale_arcsec / target.pixel_scale_arcsec)
        else:
            matrix = inverse_of(target.to_sky) @ origin.to_sky
        return cls(matrix, np.array(target.position_pix) - matrix @ origin.position_pix)

    def ellipse(self, ellipse: Ellipse) -> tuple[Ellipse, float]:
        """The same ellipse of the sky on the target's grid, and the factor by which its radii in pixels grow."""
        x, y = (self.matrix @ (ellipse.x_pix, ellipse.y_pix) + self.offset).tolist()
        return ellipse.transformed(self.matrix.tolist(), x, y)

    def mask(self, mask: NDArray[np.bool_], shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """The target's pixels whose centres fall on masked pixels of the origin."""
        inverse = inverse_of(self.matrix)
        out = np.zeros(shape, np.bool_)
        _look_up(mask, inverse, 0.5 - inverse @ self.offset, out)
        return out


def inverse_of(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of a 2 x 2 matrix, at a fifth of the cost of NumPy's call."""
    (a, b), (c, d) = np.asarray(matrix).tolist()
    return np.array([[d, -b], [-c, a]]) / (a * d - b * c)


@kernel(nogil=True, error_model="numpy")
def _look_up(
    mask: NDArray[np.bool_], matrix: NDArray[np.float64], offset: NDArray[np.float64], out: NDArray[np.bool_]
) -> None:
    height, width = mask.shape
    step_x, step_y = matrix[0, 0], matrix[1, 0]
    for i in range(out.shape[0]):
        left_x, left_y = matrix[0, 1] * i + offset[0], matrix[1, 1] * i + offset[1]
        for j in range(out.shape[1]):
            x, y = left_x + step_x * j, left_y + step_y * j
            if 0 <= x < width and 0 <= y < height:
                out[i, j] = mask[np.uint32(y), np.uint32(x)]
