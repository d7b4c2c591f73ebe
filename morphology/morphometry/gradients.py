"""G2, the second moment of gradient pattern analysis (Rosa et al. 2018): how many gradients have no opposite."""

from math import cos, hypot, nan, radians

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.comparing import FEWEST_PIXELS

# A pair is symmetric within these, which are galmex's defaults: a share of the steepest gradient, and an angle.
_LENGTH_TOLERANCE, _ANGLE_TOLERANCE = 0.06, cos(radians(160))


def g2(image: NDArray[np.float32], turned: NDArray[np.float32], chosen: NDArray[np.bool_]) -> float:
    """(V_A / V) (2 - |sum v| / sum |v|), where V_A of the V chosen pixels have an asymmetric gradient v.

    In a symmetric image each gradient equals that of the image turned half round. No pixel of the rim may be chosen.
    """
    (pixels,) = chosen.ravel().nonzero()
    if pixels.size < FEWEST_PIXELS:
        return nan
    count, sum_x, sum_y, lengths = _asymmetric_sums(image.ravel(), turned.ravel(), pixels, image.shape[1])
    return count / pixels.size * (2 - hypot(sum_x, sum_y) / lengths) if lengths else 0.0


@kernel(nogil=True, fastmath=True)
def _asymmetric_sums(
    image: NDArray[np.float32], turned: NDArray[np.float32], pixels: NDArray[np.intp], width: int
) -> tuple[float, float, float, float]:
    steepest = count = sum_x = sum_y = lengths = 0.0
    for i in pixels:
        x, y = np.float64(image[i + 1] - image[i - 1]), np.float64(image[i + width] - image[i - width])
        steepest = max(steepest, x * x + y * y)
    tolerance = _LENGTH_TOLERANCE * np.sqrt(steepest)
    for i in pixels:
        x, y = np.float64(image[i + 1] - image[i - 1]), np.float64(image[i + width] - image[i - width])
        u, v = np.float64(turned[i + 1] - turned[i - 1]), np.float64(turned[i + width] - turned[i - width])
        length, other = np.sqrt(x * x + y * y), np.sqrt(u * u + v * v)
        asymmetric = (abs(length - other) > tolerance) | (x * u + y * v < _ANGLE_TOLERANCE * length * other)
        count += asymmetric
        sum_x += asymmetric * x
        sum_y += asymmetric * y
        lengths += asymmetric * length
    return count, sum_x, sum_y, lengths
