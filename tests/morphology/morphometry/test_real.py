"""Real SDSS images, against other programs, the survey's own catalog and Galaxy Zoo's labels."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.galaxies import real_stamps
from benchmarks.validation import morphometry_real as real
from morphology import MorphFlag
from tests.shared_data import needs_data

pytestmark = needs_data


@pytest.fixture(scope="module")
def stamps():
    return real_stamps()


@pytest.fixture(scope="module")
def results(stamps):
    return [real.measure(stamp.band) for stamp in stamps]


def test_nearly_every_stamp_is_measured_and_the_rest_say_why(results):
    measured = np.isfinite(real.features(results)).all(axis=1)
    assert measured.sum() >= 110
    assert all(real.ruled_out(result) for result, done in zip(results, measured, strict=True) if not done)


def test_few_stamps_are_ruled_out(stamps, results):
    kept = [
        not real.ruled_out(result) for stamp, result in zip(stamps, results, strict=True) if stamp.folder != "tight"
    ]
    assert np.mean(kept) >= 0.85


def test_the_five_features_separate_ellipticals_from_spirals(stamps, results):
    assert real.balanced_accuracies(stamps, results)[0].mean() >= 0.85


def test_agreement_with_statmorph(stamps):
    values = real.beside_statmorph([stamp.band for stamp in stamps if stamp.band.image.shape[0] < 140][::2])
    ours, theirs = values["rp_arcsec"]
    assert np.isfinite(ours).sum() >= 8
    assert np.nanmedian(abs(ours / theirs - 1)) < 0.03
    assert real.rank_correlation(*values["cas_c"]) > 0.9
    tolerances = {"lotz_gini": 0.01, "lotz_m20": 0.03, "gini_m20_bulge": 0.05, "gini_m20_merger": 0.01}
    tolerances |= {"multimode": 0.01, "intensity": 0.02, "deviation": 0.01, "shape_asymmetry": 0.03}
    for name, tolerance in tolerances.items():  # too few, and too alike, to rank
        assert np.nanmedian(abs(np.subtract(*values[name]))) < tolerance, name


@pytest.mark.parametrize("band", "gri")
def test_agreement_with_morfometryka(band):
    values = real.beside_morfometryka(band)
    for name in ("c1", "a3", "s3", "entropy"):
        assert values[name][0] == pytest.approx(values[name][1], abs=0.04), name
    # Its sky has the galaxy's halo in it, which shortens Rp by 4 to 6%. Given that sky, the radii agree.
    ours, theirs = real.beside_morfometryka(band, their_sky=True)["rp_arcsec"]
    assert ours == pytest.approx(theirs, rel=0.05)


def test_agreement_with_the_surveys_photometry():
    pairs = list(real.field_sources(3, 20.0))
    medians = {name: np.median(values) for name, values in real.beside_sdss(pairs).items()}
    assert len(pairs) == 56
    assert medians["R50 sqrt(q) / petroR50"] == pytest.approx(1, abs=0.05)
    assert medians["petro_mag - petroMag"] == pytest.approx(0, abs=0.05)


def test_the_surveys_stars_are_star_like():
    stars = [MorphFlag.STAR_LIKE in MorphFlag(ours.flags) for ours, row in real.field_sources(6, 18.0)]
    assert np.mean(stars) > 0.9


def test_ngc_5866():
    """An edge-on lenticular with a dust lane, at a position angle of about 127 degrees."""
    frame = real.read_frame("006122-1-0013")
    whole = real.cut_out(frame, 226.622917, 55.763222, 750)
    result = real.measure(whole)
    assert not real.ruled_out(result)
    assert result.pa_deg == pytest.approx(127, abs=4)
    assert MorphFlag.AMBIGUOUS_RP not in MorphFlag(result.flags)  # as the bright star on its disc gives, if unmasked
    assert result.q < 0.55
    assert result.petro_mag == pytest.approx(9.7, abs=0.3)  # V is near 9.9, and r about 0.3 brighter
    unplaced = real.measure(replace(whole, x_pix=None, y_pix=None), fit_sersic=False)
    assert unplaced.rp_arcsec == pytest.approx(result.rp_arcsec, rel=0.03)
    assert real.ruled_out(real.measure(real.cut_out(frame, 226.622917, 55.763222, 100)))


def test_a_spiral_beside_the_frames_edge():
    result = real.measure(real.cut_out(real.read_frame("003184-2-0169"), 244.4462, 40.30803, 128))
    of_the_guessed_psf = MorphFlag.NUCLEUS | MorphFlag.PSF_FAULT
    assert MorphFlag(result.flags) & ~of_the_guessed_psf == MorphFlag.OUTSKIRTS_CUT


def test_an_interacting_pair():
    result = real.measure(real.cut_out(real.read_frame("003918-3-0213"), 229.5255, 42.74586, 150))
    assert result.rp_arcsec == pytest.approx(29, rel=0.15)
    assert result.gini_m20_merger > 0
    assert result.shape_asymmetry > 0.4
