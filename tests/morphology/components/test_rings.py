"""A ring is fitted apart from the disc, and a small bulge's error allows for what it may be confused with."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.bulges_and_discs import Truth, observed, with_ring
from morphology.components.flags import ComponentFlag
from morphology.components.settings import ComponentsSettings
from morphology.measuring import measure_kind
from tests.morphology.components.test_components import PLAIN, band_of, fitted, galaxy_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def ringed(share, radius_re, seed=0, band="r"):
    return observed(with_ring(PLAIN, share, radius_re), np.random.default_rng(seed), band)


@pytest.mark.parametrize(("share", "radius_re"), [(0.12, 1.2), (0.25, 0.8), (0.25, 1.4), (0.4, 1.8)])
def test_a_ring_leaves_the_bulge_its_light(share, radius_re):
    found = fitted(ringed(share, radius_re))
    assert ComponentFlag.RINGED in ComponentFlag(found.flags)
    assert found.bulge_to_total == pytest.approx(0.3 * (1 - share), abs=min(2 * found.bulge_to_total_err, 0.07))


def test_without_its_ring_the_disc_takes_the_bulges_light():
    found = fitted(ringed(0.25, 1.4), fit_ring=False)
    assert ComponentFlag.RINGED not in ComponentFlag(found.flags)
    assert found.bulge_to_total < 0.15


def test_bands_on_unlike_grids_share_a_ring():
    r, g = ringed(0.25, 1.4), ringed(0.25, 1.4, 1, "g")
    g = replace(g, image=g.image.T, sigma=g.sigma.T, psf_assumed=True, to_sky=0.396 * np.eye(2)[::-1])
    rows = measure_kind(galaxy_of(replace(r, to_sky=0.396 * np.eye(2)), g), "components", ComponentsSettings())
    assert [row.bulge_to_total for row in rows] == pytest.approx([0.225, 0.225], abs=0.07)


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_disc_has_no_ring(seed):
    assert ComponentFlag.RINGED not in ComponentFlag(fitted(band_of(PLAIN, seed)).flags)


@pytest.mark.parametrize(
    "truth",
    [
        Truth(bulge_to_total=0.1, bulge_re_arcsec=0.1),
        Truth(bulge_to_total=0.3, bulge_re_arcsec=0.1, mag=17.5),
        Truth(bulge_to_total=0.0, nucleus_share=0.02, mag=17.0),
    ],
    ids=["tiny bulge", "faint tiny bulge", "faint nucleus"],
)
def test_the_error_allows_for_a_bulge_and_a_nucleus_that_look_alike(truth):
    for found in (fitted(band_of(truth, seed)) for seed in range(3)):
        assert found.bulge_to_total == pytest.approx(truth.bulge_to_total, abs=2 * found.bulge_to_total_err)
