"""A small version of the study in docs/validation/injection.md."""

import numpy as np
import pytest

from benchmarks.validation.injected_galaxies import Design, inject
from benchmarks.validation.injection import TOLERANCES, is_usable, offsets, pull_spread
from tests.shared_data import needs_data

pytestmark = needs_data


@pytest.fixture(scope="module")
def injections():
    designs = [Design(kind=kind, q=0.5, re_arcsec=3.0, seeing_arcsec=1.4) for kind in ("disc", "spheroid")]
    return list(inject(designs, [17.0], repeats=75, seed=1))


@pytest.mark.parametrize("name", ["sersic_n", "sersic_re_arcsec", "rp_arcsec", "c1"])
def test_galaxies_added_to_real_frames_are_recovered_with_honest_errors(injections, name):
    usable = [each for each in injections if is_usable(each)]
    assert len(usable) > 0.9 * len(injections)
    assert abs(np.median(offsets(usable, name))) < 0.02
    assert np.mean(np.abs(offsets(usable, name)) < TOLERANCES[name]) > 0.85
    assert 0.7 < pull_spread(usable, name) < 1.45  # 0.8 to 1.3, widened by the 11% sampling error of this estimate
