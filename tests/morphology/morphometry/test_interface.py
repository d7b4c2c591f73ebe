"""The array interface: its columns, maps, settings and refusals."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from astropy import units
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.validation.morphometry_scenes import PSF
from morphology import MorphFlag
from morphology.errors import InvalidInputError
from morphology.morphometry import bands as bands_module
from morphology.morphometry.indices import INDICES
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.result import FitStatus, SersicFit
from tests.morphology.morphometry.scene import IMAGE, NUMBERS, clean, flags, measure, ruled_out


def test_every_column_is_filled_and_has_a_readable_unit():
    result = measure(IMAGE, zeropoint=22.5, sigma=0.025, settings=MorphometrySettings(resamples=5))
    empty = {name.removesuffix("_err") for name in NUMBERS if not np.isfinite(getattr(result, name))}
    assert empty == {"pa_deg", "sersic_pa_deg", "bar_length_arcsec", "pitch_angle_deg"}  # no WCS, bar or arms
    assert result.petro_mag == pytest.approx(22.5 - 2.5 * np.log10(result.petro_flux))
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    for column in NUMBERS.values():
        units.Unit(column.nature.unit)


def test_the_pixel_scale_reaches_every_angle_and_nothing_else():
    result = measure(IMAGE, pixel_scale=0.25)
    for name, column in NUMBERS.items():
        expected = getattr(clean(), name) * (0.25 if column.nature.unit == "arcsec" else 1)
        assert getattr(result, name) == pytest.approx(expected, nan_ok=True), name


def test_maps():
    assert clean().maps is None
    result = measure(IMAGE + 2, maps=True)
    maps = result.maps
    assert maps.region.sum() == pytest.approx(np.pi * result.q * result.region_arcsec**2, rel=0.01)
    assert maps.image[maps.region].sum() == pytest.approx(result.petro_flux, rel=0.005)
    assert maps.residual[maps.region].std() == pytest.approx(0.025, rel=0.05)
    assert maps.model.shape == maps.mask.shape == maps.filled.shape == IMAGE.shape
    radii = (np.arange(64) + 0.5) / 64 * result.region_arcsec
    profile = np.interp(radii, maps.profile_radius_pix, maps.profile_intensity)
    assert maps.polar.mean(axis=1) == pytest.approx(profile, rel=0.05, abs=0.01)


def test_a_failed_fit_leaves_the_other_values_standing(monkeypatch):
    monkeypatch.setattr(bands_module, "fit_sersic_bands", lambda _: (SersicFit(status=FitStatus.FAILED),))
    result = measure(IMAGE, maps=True)
    assert flags(result) == MorphFlag.FIT_FAILED
    assert np.isnan(result.sersic_n)
    assert result.maps.model is None
    assert (result.c1, result.a3, result.sersic_1d_n) == (clean().c1, clean().a3, clean().sersic_1d_n)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.ones((3, 40, 40))}, "2-D image"),
        ({"image": np.ones((4, 40))}, "8 to 4096"),
        ({"image": np.ones((8, 5000))}, "8 to 4096"),
        ({"image": IMAGE.astype(complex)}, "real numbers"),
        ({"mask": np.zeros((3, 3))}, "one shape"),
        ({"sigma": np.zeros_like(IMAGE)}, "no positive"),
        ({"psf": 1.3}, "2-D image"),
        ({"psf": 0 * PSF}, "positive sum"),
        ({"psf": PSF * np.nan}, "finite"),
        ({"psf": 3e4 * PSF + 1000}, "background"),
        ({"pixel_scale": 0}, "pixel scale"),
        ({"pixel_scale": "0.4"}, "pixel scale"),
        ({"position": (np.nan, 3)}, "finite pixel"),
    ],
)
def test_unusable_arguments_are_named(arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        measure(**{"image": IMAGE} | arguments)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (MorphometrySettings, "resamples", -1),
        (MorphometrySettings, "resamples", 2),
        (MorphometrySettings, "entropy_bins", 20.5),
        (MorphometrySettings, "fit_sersic", "no"),
        (PreparationSettings, "reference_band", ""),
        (PreparationSettings, "detection_sigma", np.nan),
        (PreparationSettings, "neighbour_contrast", np.inf),
    ],
)
def test_unusable_settings_are_named(kind, name, value):
    with pytest.raises(InvalidInputError, match=name):
        kind(**{name: value})


def test_settings_flags_and_results_load_without_the_heavy_libraries():
    modules = ", ".join(
        f"morphology.{part}.{name}" for part in ("preparation", "morphometry") for name in ("settings", "result")
    )
    code = (
        f"import sys, {modules}, morphology.preparation.flags; sys.exit(bool({{'numba', 'scipy'}} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.filterwarnings("error")
@settings(max_examples=120, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_any_image_gives_values_or_a_flag(seed):
    rng = np.random.default_rng(seed)
    y, x = np.indices(rng.integers(8, 70, 2))
    image = rng.normal(size=x.shape) * (rng.random() < 0.8)
    for centre_x, centre_y in [(x.mean(), y.mean()), *rng.uniform(0, 70, (rng.integers(3), 2))]:
        radius = np.hypot(x - centre_x, (y - centre_y) * rng.uniform(1, 6)) / 10 ** rng.uniform(-0.5, 1.5)
        image += rng.choice([1, 1, 1, -1]) * 10 ** rng.uniform(0, 5) * np.exp(-(radius ** rng.uniform(0.3, 4)))
    image[rng.random(x.shape) < rng.random() ** 4] = rng.choice([np.nan, np.inf, 0, -1e9])
    result = measure(image, [PSF, [[1.0]]][rng.integers(2)])
    assert not np.isinf([getattr(result, name) for name in NUMBERS]).any()
    if not ruled_out(result) and MorphFlag.INDEX_UNDEFINED not in flags(result):
        assert np.isfinite([getattr(result, name) for name in (*INDICES, "rp_arcsec", "c1")]).all()
