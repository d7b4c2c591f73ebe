"""Fourier modes of discs that were drawn with known bars, arms and lopsidedness."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.sersic_trials import prepared
from benchmarks.validation.disc_scenes import BARS, Disc
from benchmarks.validation.morphometry_disc import column, measured_disc
from benchmarks.validation.morphometry_scenes import PSF, noisy
from morphology import MorphFlag
from morphology.images import BandImage
from morphology.morphometry.disc import Disc as Deprojected
from morphology.morphometry.indices import DISC_INDICES
from morphology.morphometry.region import Region
from morphology.morphometry.settings import MorphometrySettings
from tests.morphology.morphometry.scene import flags, measure, ruled_out


@pytest.mark.parametrize("bar", BARS)
@pytest.mark.parametrize(("q", "angle_rad"), [(1.0, 0.0), (0.7, 0.3), (0.7, 1.2)])
def test_a_bars_length_comes_back(bar, q, angle_rad):
    """The flat bar has a soft end, and is down to a fifth, where the method ends a bar, 9% past its length."""
    disc = Disc(q=q, bar=bar, bar_share=0.15, bar_length_pix=16.0, bar_angle_rad=angle_rad)
    result = measured_disc(disc, 0)
    assert result.bar_length_arcsec == pytest.approx(17.5 if bar == "flat" else 16, rel=0.15)
    assert result.disc_q == pytest.approx(q, abs=0.1)  # the ends of a strong bar reach the rings that give it
    assert np.isnan(result.pitch_angle_deg)


@pytest.mark.parametrize(("arms", "pitch_deg"), [(2, 10), (2, -20), (2, 30), (3, 20), (4, -25)])
@pytest.mark.parametrize("q", [1.0, 0.6])
def test_the_pitch_of_arms_comes_back(arms, pitch_deg, q):
    result = measured_disc(Disc(q=q, arms=arms, arm_amplitude=0.4, pitch_deg=pitch_deg), 0)
    assert result.pitch_angle_deg == pytest.approx(abs(pitch_deg), abs=3)
    assert np.isnan(result.bar_length_arcsec)


def test_a_bar_and_its_arms_are_told_apart():
    result = measured_disc(Disc(q=0.8, bar_share=0.15, bar_length_pix=15.0, bar_angle_rad=0.7, arm_amplitude=0.4), 0)
    assert result.bar_length_arcsec == pytest.approx(15, rel=0.15)
    assert result.pitch_angle_deg == pytest.approx(20, abs=3)


def test_amplitudes_come_back_from_a_well_resolved_disc():
    """The seeing and the smoothing take about a tenth off the arms."""
    disc = {"scale_pix": 20.0, "q": 0.8, "bulge_share": 0.0}
    assert measured_disc(Disc(**disc, arm_amplitude=0.4), 0).arm_strength == pytest.approx(0.4, rel=0.15)
    assert measured_disc(Disc(**disc, lopsidedness=0.2), 0).lopsidedness == pytest.approx(0.2, rel=0.15)


@pytest.mark.parametrize("q", [1.0, 0.7, 0.5])
def test_a_round_bulge_in_an_inclined_disc_is_no_bar(q):
    result = measured_disc(Disc(q=q, bulge_share=0.25), 0)
    assert np.isnan([result.bar_length_arcsec, result.pitch_angle_deg]).all()
    assert max(result.lopsidedness, result.arm_strength) < 0.05
    assert MorphFlag.NOT_DEPROJECTED not in flags(result)


def test_noise_makes_no_bar_arms_or_lopsidedness():
    """The S/N is 1.5 a pixel."""
    results = [measured_disc(Disc(q=0.8), seed, dimming=5) for seed in range(12)]
    assert np.median(column(results, "lopsidedness")) < 0.06
    assert np.isnan(column(results, "bar_length_arcsec")).all()
    assert np.isnan(column(results, "pitch_angle_deg")).all()


def test_the_noise_of_the_modes_is_as_stated():
    band = prepared(BandImage(image=noisy(600 * Disc(q=0.7).light(), 0), psf=PSF, pixel_scale_arcsec=1.0))
    ratios = []
    for seed in range(10):
        sky = replace(band, pixels=noisy(0 * band.pixels, seed).astype(np.float32))
        disc = Deprojected.of(Region.of(sky, band.profile, band.rp_pix))
        ratios.append((abs(disc.modes[1:]) ** 2 / disc.variances)[:, 10:])
    assert np.mean(ratios) == pytest.approx(1, rel=0.12)  # about 700 independent values


def test_a_mask_does_not_weaken_the_arms():
    image = noisy(600 * Disc(arm_amplitude=0.4).light(), 0)
    stripes = np.indices(image.shape).sum(axis=0) // 6 % 4
    strengths = [measure(image, mask=stripes == k).arm_strength for k in range(4)]  # each hides a quarter
    assert np.mean(strengths) == pytest.approx(measure(image).arm_strength, rel=0.1)


def test_an_edge_on_disc_is_not_deprojected_and_stays_usable():
    result = measured_disc(Disc(q=0.12, bulge_share=0.0), 0, dimming=3)
    assert MorphFlag.NOT_DEPROJECTED in flags(result)
    assert f"NOT_DEPROJECTED: The axis ratio is {result.q:.2f}" in result.flag_notes
    assert not ruled_out(result)
    assert np.isnan([getattr(result, name) for name in DISC_INDICES]).all()


def test_resampled_errors_match_the_scatter_between_exposures():
    """Sixteen draws give each scatter to a fifth, so their ratio lies well within a factor of two."""
    light = 400 * Disc(q=0.8, bar_share=0.15, bar_length_pix=15.0, arm_amplitude=0.4, lopsidedness=0.2).light()
    results = [measure(noisy(light, seed), settings=MorphometrySettings(fit_sersic=False)) for seed in range(16)]
    resampled = measure(noisy(light, 0), settings=MorphometrySettings(fit_sersic=False, resamples=16))
    for name in DISC_INDICES:
        assert 0.5 < column(results, name).std() / getattr(resampled, f"{name}_err") < 2, name
