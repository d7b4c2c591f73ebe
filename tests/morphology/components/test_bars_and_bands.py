"""Bars, held indices, and the fit of components to several bands at once, on galaxies of known truth."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import efigi
from benchmarks.bulges_and_discs import UGRIZ, Truth, in_five_bands, observed
from benchmarks.galaxies import read_pixels
from benchmarks.validation.barred_scenes import sample
from morphology.components.colours import part_colour
from morphology.components.drawing import component_images
from morphology.components.flags import ComponentFlag
from morphology.components.measure import fit_components
from morphology.components.settings import ComponentsSettings
from morphology.measuring import measure_kind
from tests.morphology.components.test_components import PLAIN, SPHEROID, band_of, fitted, galaxy_of
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def rows_of(*bands):
    return {row.band: row for row in measure_kind(galaxy_of(*bands), "components", ComponentsSettings(), raw=True)}


@pytest.mark.parametrize("armed", [False, True])
def test_a_bar_is_kept_where_there_is_one(armed):
    barred, plain = sample(8, seed=1, barred=True, armed=armed), sample(30, seed=1, barred=False, armed=armed)
    assert sum(fitted(band).bar_to_total > 0 for _, band in plain) <= 3  # 94% of samples do, at a rate of 5%
    found = [(truth, fitted(band)) for truth, band in barred]
    assert not any(row.best_model.startswith("spheroid") for _, row in found)
    assert np.median([abs(row.bar_to_total - truth.bar_to_total) for truth, row in found]) < 0.04


def test_a_bar_has_its_length_axis_ratio_and_angle():
    truth = sample(1, seed=1, barred=True, armed=False, mag=14.5)[0][0]
    disc = replace(truth.disc, bar="Sersic", q=1.0, angle_rad=0.0, bar_angle_rad=1.0, bar_width=0.3, bar_length_pix=16)
    truth = replace(truth, disc=disc, bar_to_total=0.15)
    band = observed(truth.light(), np.random.default_rng(0))
    found = fitted(band)
    assert found.best_model == "bulge+disc+bar"
    assert (found.bar_radius_arcsec, found.bar_q) == pytest.approx((16 * 0.396, 0.3), rel=0.08)
    assert found.bar_angle_deg == pytest.approx(np.degrees(1.0), abs=2)
    assert found.bulge_to_total == pytest.approx(truth.bulge_to_total, abs=0.02)
    drawn = sum(component_images(found, galaxy_of(band).reference).values())
    assert np.abs(drawn - truth.light()).max() < 0.03 * drawn.max()
    assert fitted(band, fit_bar=False).bar_to_total == 0


@pytest.mark.parametrize("truth", [PLAIN, SPHEROID])
def test_the_index_of_a_bulge_can_be_held_or_bounded(truth):
    held, bounded = (fitted(band_of(truth), bulge_n=each) for each in (truth.bulge_n, "1:1.9"))
    assert (held.bulge_n, held.bulge_n_err) == (pytest.approx(truth.bulge_n), 0)
    assert held.bulge_re_arcsec == pytest.approx(truth.bulge_re_arcsec, rel=0.05)
    assert 1 <= bounded.bulge_n <= 1.9 + 1e-9
    assert "index" not in (bounded.flag_notes or "")


def test_five_bands_share_their_shapes_and_fix_them_better_than_one():
    truth = replace(PLAIN, mag=16.5)
    bands = in_five_bands(truth, np.random.default_rng(0), coloured=True, as_deep=True).bands
    rows, alone = rows_of(*bands), fitted(bands[2])
    assert len({(row.best_model, row.bulge_n, round(row.disc_re_arcsec, 6)) for row in rows.values()}) == 1
    assert rows["r"].disc_re_arcsec_err < 0.6 * alone.disc_re_arcsec_err
    for part, column in (("bulge", 2), ("disc", 3)):
        colour, error = part_colour(rows["g"], rows["r"], part)
        assert colour == pytest.approx(-2.5 * np.log10(UGRIZ["g"][column]), abs=3 * error)
        assert error < 0.5 * getattr(rows["r"], f"{part}_mag_err")


def test_a_colour_gradient_alone_makes_no_bulge():
    sizes = {"g": 6.0, "r": 5.5, "i": 5.2}
    bands = [
        band_of(Truth(bulge_to_total=0.0, disc_re_arcsec=sizes[name]), 5 + seed, name)
        for seed, name in enumerate(sizes)
    ]
    rows = rows_of(*bands).values()
    assert {(row.best_model, row.bulge_to_total, row.flags) for row in rows} == {("disc", 0, 0)}
    assert np.ptp([row.disc_re_arcsec for row in rows]) < 1e-6


@needs_data
def test_no_part_of_an_edge_on_galaxy_is_a_bar():
    thin_disc, round_bulge = efigi.observe("PGC0051741"), read_pixels(DATA / "nearby" / "ngc4342.sky.fits")
    assert fitted(thin_disc).bar_to_total == 0
    assert fit_components(round_bulge, efigi.moffat(1.8), pixel_scale=0.045, raw=True).bar_to_total == 0


def test_a_disc_with_a_nucleus_keeps_its_values():
    row = fitted(band_of(Truth(bulge_to_total=0.0, nucleus_share=0.05)))
    assert row.best_model == "disc+nucleus" and not row.flags & ComponentFlag.ruling_out()
    assert row.bulge_to_total == 0 and row.bulge_to_total_err < 0.1


def test_a_blue_disc_round_a_red_bulge_is_no_envelope():
    """An outer part of n = 0.5 leaves residuals, as an elliptical's envelope does."""

    def band(name, bulge_to_total):
        inner = Truth(bulge_to_total=1.0, mag=14.5, bulge_n=2.5, bulge_re_arcsec=1.2, bulge_q=0.9)
        outer = replace(inner, bulge_n=0.5, bulge_re_arcsec=5.0)
        light = bulge_to_total * inner.light() + (1 - bulge_to_total) * outer.light()
        return observed(light, np.random.default_rng(ord(name)), name)

    alike, unlike = (rows_of(band("g", share), band("r", 0.6))["r"] for share in (0.6, 0.35))
    assert alike.flags & ComponentFlag.DISC_DOUBTFUL and not unlike.flags & ComponentFlag.DISC_DOUBTFUL
    assert unlike.best_model.startswith("bulge+disc") and unlike.bulge_to_total < alike.bulge_to_total


def test_a_spoilt_band_is_left_out_and_spoils_no_other():
    g, r = band_of(PLAIN, 1, "g"), band_of(PLAIN)
    mask = np.zeros(g.image.shape, bool)
    mask[:, 75:] = True
    rows = rows_of(replace(g, mask=mask), r)
    assert rows["g"].flags == ComponentFlag.NOT_FITTED and "HEAVILY_MASKED" in rows["g"].flag_notes
    assert rows["r"].bulge_to_total == pytest.approx(fitted(r).bulge_to_total, abs=1e-3)
