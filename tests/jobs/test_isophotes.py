"""Isophotes from `measure` to SQL."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.isophote_scenes import Drawn
from benchmarks.stand_in import FIELD_CONE, StandIn
from ingest.sdss.request import SdssRequest, ingest_sdss
from ingest.store import store_galaxies
from jobs.measuring.driver import measure
from tests.galaxies import new_galaxy
from tests.shared_data import needs_data
from tests.support import rows, value


def test_measure_fills_the_profiles_and_why_null_gives_each_gap(catalog):
    rng, broken = np.random.default_rng(0), Drawn(mag=14.5, size=7, break_size=1.5, steepening=2.2)
    red, round_one = broken.observed(rng), replace(Drawn(q=1).observed(rng), zeropoint_mag=None)
    bands = {
        "broken": (replace(red, band="g"), red),
        "round": (round_one,),
        "blank": (replace(red, image=rng.normal(0, 0.025, red.image.shape)),),
    }
    store_galaxies(catalog, [replace(new_galaxy(0, name=name), bands=own) for name, own in bands.items()], "test")

    def why(name, column):
        return value(catalog, "SELECT why_null(%s, %s)", name, column)

    assert "Run `morphcat measure`" in why("broken", "mu_e")
    assert not any(filling.failed for filling in measure(catalog))
    counts = rows(
        catalog, "SELECT name, band, count(*), bool_or(shape_held) FROM current_isophotes GROUP BY 1, 2 ORDER BY 1, 2"
    )
    assert [row[:2] for row in counts] == [("broken", "g"), ("broken", "r"), ("round", "r")]
    assert counts[0][2:] == counts[1][2:] and counts[0][3]
    shown = "SELECT mu_e, r25_arcsec, break_radius_arcsec FROM galaxy_summary WHERE name = 'broken'"
    assert rows(catalog, shown) == [pytest.approx((broken.mu_at(broken.re_arcsec), broken.r25_arcsec, 10.5), rel=0.05)]
    assert (
        value(catalog, "SELECT break_kind FROM current_profiles WHERE name = 'broken' AND band = 'g'") == "truncation"
    )
    assert why("broken", "mu_e") is None
    assert why("round", "mu_e") == why("round", "r25_arcsec") == "The image has no zero point."
    assert "too round" in why("round", "twist_deg")
    assert why("round", "break_radius_arcsec") == "The profile shows no break."
    assert why("blank", "disciness").startswith("NO_SOURCE")


@needs_data
def test_no_galaxy_of_a_real_field_fails_in_any_band(catalog):
    with StandIn():
        ingest_sdss(catalog, SdssRequest(cone=FIELD_CONE, max_r_mag=20))
    measure(catalog, workers=1)
    assert rows(catalog, "SELECT reason FROM failure") == []
    assert value(catalog, "SELECT count(*) FROM current_profiles") == 5 * 56
