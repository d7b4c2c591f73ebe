"""Boxes round the galaxy, which keep their size where the image ends."""

from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse


@dataclass(frozen=True, slots=True)
class Crop:
    """A box of odd sides in an image's coordinates, which may reach past the image."""

    left_pix: int
    top_pix: int
    shape: tuple[int, int]

    @classmethod
    def around(cls, ellipse: Ellipse, half_x_pix: float, half_y_pix: float) -> Self:
        half_x, half_y = ceil(half_x_pix), ceil(half_y_pix)
        return cls(round(ellipse.x_pix) - half_x, round(ellipse.y_pix) - half_y, (2 * half_y + 1, 2 * half_x + 1))

    def of(self, image: NDArray[Any], beyond: float | bool) -> NDArray[Any]:
        """A copy of this part of an image, with ``beyond`` past its edges."""
        (height, width), top, left = image.shape, self.top_pix, self.left_pix
        part = image[max(top, 0) : max(top + self.shape[0], 0), max(left, 0) : max(left + self.shape[1], 0)]
        if part.shape == self.shape:
            return part.copy()
        out = np.full(self.shape, beyond, image.dtype) if beyond else np.zeros(self.shape, image.dtype)
        out[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)] = part
        return out

    def inward(self, ellipse: Ellipse) -> Ellipse:
        """An ellipse of the image in the crop's coordinates."""
        return ellipse.moved_to(ellipse.x_pix - self.left_pix, ellipse.y_pix - self.top_pix)

    def outward(self, ellipse: Ellipse) -> Ellipse:
        """An ellipse of the crop in the image's coordinates."""
        return ellipse.moved_to(ellipse.x_pix + self.left_pix, ellipse.y_pix + self.top_pix)
