import numpy as np
import pytest

from benchmarks.stand_in import EDGE_CONE, LARGE_CONE, PAIR_CONE, StandIn
from benchmarks.validation import sdss as study
from ingest.sdss.survey import Field
from morphology.errors import MorphcatError
from tests.ingest.sdss.support import cutouts, ingest, objid_of, r_frame
from tests.shared_data import needs_data
from tests.support import rows

pytestmark = needs_data

FIELD = Field(94, 1, 12)
FLAGS = "SELECT psf_fallback, mask_missing, edge_completed, edge_truncated FROM sdss_galaxy"


@pytest.fixture(scope="module")
def field(new_catalog):
    with new_catalog() as catalog, StandIn() as stand_in:
        return study.ingest_field(catalog, stand_in)


def test_stars_typically_agree_across_the_bands_to_a_fifth_of_a_pixel(field):
    # Single stars scatter by the survey's own astrometric error, 0.1 pixel in each axis between two bands.
    assert np.median(study.star_offsets_pix(field[1]), axis=0).max() < 0.2


def test_every_cutouts_noise_map_is_within_five_percent_of_its_noise(field):
    assert study.noise_ratios(field[0]) == pytest.approx(np.ones((56, 5)), abs=0.05)


def test_every_psf_has_the_moments_that_the_survey_found_there(field):
    residuals = study.psf_residuals(field[0])
    assert np.isfinite(residuals).mean() > 0.9
    # The PSF's size changes by 25% across these frames, and GalSim's sizes run 1% above the pipeline's.
    assert np.nanmax(np.abs(residuals[..., 0])) < 0.02
    assert np.nanmax(np.abs(residuals[..., 1:])) < 0.005


def test_the_zero_point_gives_the_surveys_magnitudes(field):
    survey, errors = study.survey_rows(), []
    for objid, bands in field[1].items():
        y, x = np.indices(bands[2].image.shape)
        flux = bands[2].image[np.hypot(x - bands[2].x_pix, y - bands[2].y_pix) < 18.7].sum()  # the survey's 7.4 arcsec
        errors.append(bands[2].zeropoint_mag - 2.5 * np.log10(flux) - survey[objid]["PSFMAG"][2])
    assert abs(np.median(errors)) < 0.03


def test_cutouts_are_sized_by_their_galaxies_and_carry_masks_and_only_possible_moments(field):
    survey = study.survey_rows()
    for objid, bands in field[0].items():
        assert bands[2].image.shape[1] > max(96, 7 * survey[objid]["PETROTHETA"][2] / 0.396)
        for band, size, e1, e2 in zip(bands, *(survey[objid][key] for key in ("M_RR_CC", "M_E1", "M_E2")), strict=True):
            assert (band.moments is not None) == (size > 0 and np.hypot(e1, e2) < 1)
    assert len({bands[2].image.shape for bands in field[0].values()}) > 5
    assert 0.001 < np.mean([band.mask.mean() for bands in field[0].values() for band in bands]) < 0.03


def test_a_missing_psfield_falls_back_and_says_so(catalog, sdss):
    outcome = ingest(catalog, cone=PAIR_CONE)
    assert "With the Field table's PSF" in str(outcome)
    assert rows(catalog, FLAGS) == [(True, True, False, False)]
    assert "Field table" in rows(catalog, "SELECT psf_origin FROM cutout")[0][0]
    ((band,),) = cutouts(catalog).values()
    assert band.image[round(band.y_pix), round(band.x_pix)] > 30 * np.median(band.sigma)
    assert band.mask is None


def test_a_psf_is_never_invented(catalog, sdss):
    sdss.execute("UPDATE Field SET psfWidth_r = -9999")
    with pytest.raises(MorphcatError, match="Field table has no PSF"):
        ingest(catalog, cone=PAIR_CONE)


def test_a_galaxy_at_an_edge_that_cannot_be_completed_is_flagged(catalog, sdss):
    assert "Cut short by a frame's edge: 1" in str(ingest(catalog, cone=EDGE_CONE))
    ((band,),) = cutouts(catalog).values()
    height, width = band.image.shape
    assert min(band.x_pix, band.y_pix, width - 1 - band.x_pix, height - 1 - band.y_pix) == pytest.approx(21, abs=1.5)


def test_a_large_galaxy_gets_a_large_cutout(catalog, sdss):
    ingest(catalog, cone=LARGE_CONE)
    ((band,),) = cutouts(catalog).values()
    assert max(band.image.shape) * band.pixel_scale_arcsec > 6 * 60


def test_a_position_off_its_frame_costs_only_that_galaxy(catalog, sdss):
    sdss.execute("UPDATE PhotoObjAll SET ra = ra + 1 WHERE objID = ?", objid_of(sdss, 0))
    outcome = ingest(catalog, sample="legacy", max_r_mag=17.77)
    assert (outcome.added, outcome.failed) == (6, 1)
    assert "off the 2048 x 1489 image" in outcome.first_failure


def test_more_bands_can_follow_and_fewer_take_none_away(catalog, sdss):
    outcomes = [ingest(catalog, bands=bands) for bands in ("r", "g", "R,G", "g")]
    assert [(outcome.added, outcome.changed) for outcome in outcomes] == [(7, 0), (0, 7), (0, 0), (0, 0)]
    assert {tuple(band.band for band in bands) for bands in cutouts(catalog).values()} == {("g", "r")}


@pytest.mark.parametrize(("step", "slip"), [(1, 0), (-1, 0), (1, 1)])
def test_a_galaxy_is_completed_from_the_next_field_if_their_shared_rows_agree(catalog, sdss, tmp_path, step, slip):
    # The neighbour is made up: a scan that repeats the real frame without end, under a slightly different sky.
    real, neighbour = r_frame()[0].data, r_frame()
    neighbour[0].data = np.roll(real, -1361 * step + slip, axis=0) + np.float32(0.01)
    neighbour[3].data["FIELD"] = 12 + step
    neighbour.writeto(tmp_path / "neighbour.fits", output_verify="ignore")
    sdss.files[FIELD.along_scan(step).frame_path("r")] = tmp_path / "neighbour.fits"
    order = "DESC" if step > 0 else ""
    query = f"SELECT objID, rowc_r, colc_r FROM Galaxy WHERE run = 94 AND petroMag_r < 19.5 ORDER BY rowc_r {order}"
    objid, row, column = sdss.execute(query)[0]
    sdss.execute("UPDATE PhotoObjAll SET petroRad_r = 45, expAB_r = 1, deVAB_r = 1 WHERE objID = ?", objid)

    ingest(catalog, where=f"p.objID = {objid}", max_r_mag=20)

    (band,) = cutouts(catalog)[objid]
    top, left = round(row - 0.5 - band.y_pix), round(column - 0.5 - band.x_pix)
    height, width = band.image.shape
    expected = real[np.arange(top, top + height) % 1489, left : left + width]
    np.testing.assert_allclose(band.image, expected, atol=1e-5)
    assert band.sigma.shape == band.mask.shape == band.image.shape
    assert (height == 2 * 398 + 1) == (not slip)
    assert rows(catalog, FLAGS) == [(False, False, not slip, bool(slip))]
