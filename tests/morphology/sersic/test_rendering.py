import numpy as np
import pytest

from morphology.sersic.parameters import pack
from morphology.sersic.rendering import Renderer


def test_a_point_is_drawn_a_hairs_breadth_inside_the_rim_of_the_core():
    offsets = np.arange(-15, 16)
    psf = np.exp(-(offsets[:, None] ** 2 + offsets**2) / 4)
    renderer = Renderer(psf / psf.sum(), 3.3, 0.0, 0.0)
    rim = renderer.origin_x + renderer.core_half_pix
    columns = np.array([rim - 1e-6, rim + 1e-6])
    inside, outside = renderer.pixels(pack(1.0, 8.0, 0.8, 0.3, 0.0, 0.0), columns, np.zeros(2))
    assert inside == pytest.approx(outside, rel=1e-3)
