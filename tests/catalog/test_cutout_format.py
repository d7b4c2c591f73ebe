from pathlib import Path

import numpy as np

from catalog.cutout_format import decode, encode
from morphology.images import BandImage


def test_released_cutouts_are_written_again_byte_for_byte():
    paths = list((Path(__file__).parents[1] / "releases").rglob("*.fits"))
    assert paths
    for path in paths:
        assert encode(decode(path.read_bytes())) == path.read_bytes()


def test_a_repaired_mask_and_an_assumed_psf_are_stored():
    planes = {"image": np.ones((9, 9)), "psf": np.ones((3, 3)), "pixel_scale_arcsec": 0.4}
    repaired = BandImage(**planes, band="g", keep=np.eye(9), hide=np.eye(9, k=1), psf_assumed=True)
    first, plain = decode(encode([repaired, BandImage(**planes)]))
    assert first.psf_assumed and first.mask is None
    assert np.array_equal(first.keep, np.eye(9)) and np.array_equal(first.hide, np.eye(9, k=1))
    assert (plain.psf_assumed, plain.keep, plain.hide) == (False, None, None)
