"""The galaxy's centre and ellipse, from moments under a smooth window."""

from math import hypot

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.ellipse import Axes, Ellipse, row_span

SHAPE_WINDOW_RP = 1.5  # the window behind the axis ratio and angle ends at this many Petrosian radii
_CENTRE_RP, _LEAST_FWHM, _LEAST_PIX = 0.4, 1.5, 3.0  # a narrower window would follow the noise and the pixel grid
_NO_CEILING = 1e300
_FLATTEST_WINDOW = 0.5  # a thinner one would slide along a dust lane
_CENTRE_GAIN, _LONGEST_STEP, _SHAPE_GAIN, _LARGEST_RESHAPE = 1.6, 0.3, 1.8, 0.7  # larger steps would overshoot
_CENTRE_STEPS, _CENTRED, _SHAPE_STEPS, _SHAPED = 25, 5e-4, 15, 1e-3  # both end far below the noise of a bright galaxy


def centre_window_pix(rp_pix: float, fwhm_pix: float) -> float:
    """Narrow enough to settle on a nucleus, and wide enough to pass over the knots of a galaxy without one."""
    return max(_CENTRE_RP * rp_pix, _LEAST_FWHM * fwhm_pix, _LEAST_PIX)


def windowed_centre(
    image: NDArray[np.float32], ellipse: Ellipse, window_pix: float, ceiling: float = _NO_CEILING
) -> Ellipse:
    """The ellipse moved to where the light under a window on it balances. No pixel counts for more than ``ceiling``."""
    x, y, c, s, q = ellipse.axes
    q, window_pix = max(q, _FLATTEST_WINDOW), float(window_pix)
    for _ in range(_CENTRE_STEPS):
        total, u, v, _, _, _ = _window_sums(image, (x, y, c, s, q), window_pix, ceiling)
        if not total > 0:
            break
        # The window holds the centroid back, so the step is lengthened; a long one is cut to stay on the light.
        gain = window_pix * min(_CENTRE_GAIN / total, _LONGEST_STEP / max(hypot(u, v), 1e-300))
        step_x, step_y = gain * (u * c - q * v * s), gain * (u * s + q * v * c)
        if hypot(x + step_x - ellipse.x_pix, y + step_y - ellipse.y_pix) > window_pix:
            break
        x, y = x + step_x, y + step_y
        if hypot(step_x, step_y) < _CENTRED * window_pix:
            break
    return ellipse.moved_to(x, y)


def windowed_shape(image: NDArray[np.float32], ellipse: Ellipse, rp_pix: float) -> tuple[Ellipse, float]:
    """The ellipse whose window has the shape of the light under it, and ``rp_pix`` carried over at equal area.

    For light on similar ellipses this is their shape exactly, whatever the profile.
    """
    mean_radius_pix = rp_pix * ellipse.q**0.5
    for _ in range(_SHAPE_STEPS):
        window_pix = max(SHAPE_WINDOW_RP * mean_radius_pix, _LEAST_PIX) / ellipse.q**0.5
        _, _, _, uu, uv, vv = _window_sums(image, ellipse.axes, float(window_pix), _NO_CEILING)
        if not uu + vv > 0:
            break
        e1, e2 = (uu - vv) / (uu + vv), 2 * uv / (uu + vv)
        ellipse = reshaped(ellipse, e1, e2)
        if hypot(e1, e2) < _SHAPED:
            break
    return ellipse, mean_radius_pix / ellipse.q**0.5


def reshaped(ellipse: Ellipse, e1: float, e2: float) -> Ellipse:
    """A step towards the light's shape, given its ellipticity in the frame where the ellipse is a circle.

    A window hides about half of any misfit, so the step is nearly doubled.
    """
    gain = min(_SHAPE_GAIN, _LARGEST_RESHAPE / max(hypot(e1, e2), 1e-9))
    x, y, c, s, q = ellipse.axes
    uu, uv, vv = 1 + gain * e1, q * gain * e2, q * q * (1 - gain * e1)
    turned = (uu - vv) * s * s + 2 * uv * c * s
    return Ellipse.from_moments(x, y, uu - turned, (uu - vv) * c * s + uv * (c * c - s * s), vv + turned)


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _window_sums(
    image: NDArray[np.float32], axes: Axes, radius: float, ceiling: float
) -> tuple[float, float, float, float, float, float]:
    """Sums of w, wu, wv, wuu, wuv and wvv, where w is the light times (1 - u^2 - v^2)^2 and the window ends at 1."""
    x0, y0, c, s, q = axes
    u_x, u_y, v_x, v_y = c / radius, s / radius, -s / (q * radius), c / (q * radius)
    total = sum_u = sum_v = sum_uu = sum_uv = sum_vv = 0.0
    for y in range(max(int(y0 - radius), 0), min(int(y0 + radius) + 1, image.shape[0])):
        left, right = row_span(axes, radius, y, image.shape[1])
        row = image[y, left:right]
        u_left, v_left = (left - x0) * u_x + (y - y0) * u_y, (left - x0) * v_x + (y - y0) * v_y
        for i in range(row.size):
            u, v = u_left + i * u_x, v_left + i * v_x
            inside = max(1.0 - u * u - v * v, 0.0)
            w = inside * inside * min(np.float64(row[i]), ceiling)
            total += w
            sum_u += w * u
            sum_v += w * v
            sum_uu += w * u * u
            sum_uv += w * u * v
            sum_vv += w * v * v
    return total, sum_u, sum_v, sum_uu, sum_uv, sum_vv
