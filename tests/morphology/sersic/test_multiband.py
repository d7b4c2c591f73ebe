"""One Sersic profile through several bands, against GalSim's galaxies; and an index that the user holds."""

import galsim
import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from hypothesis import given, settings
from hypothesis import strategies as st

from morphology import BandImage, GalaxyImages, InvalidInputError, MorphFlag, SersicSettings
from morphology.morphometry.measure import measure_morphometry
from morphology.multiband.measure import fit_multiband
from morphology.recipes import Recipe

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WAVELENGTHS_UM = {"g": 0.475, "r": 0.62, "i": 0.76, "z": 0.9}


def truth_at(um):
    """Re in arcseconds, and n."""
    return 3.0 * (um / 0.62) ** -0.3, 1.5 * (um / 0.62) ** 0.5


def band_of(name, seed=0, scale=0.3, fwhm=1.0, turn_deg=0.0, mirrored=False, shift_pix=(0, 0), noise=1.0):
    re, n = truth_at(WAVELENGTHS_UM[name])
    turn = np.radians(turn_deg)
    to_sky = (
        scale * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * (-1 if mirrored else 1, 1)
    )
    galaxy = galsim.Sersic(round(n, 2), half_light_radius=re * 0.5**0.5, flux=3e4).shear(
        q=0.5, beta=30 * galsim.degrees
    )
    seeing, wcs, side = (
        galsim.Moffat(3, fwhm=fwhm, trunc=5 * fwhm),
        galsim.JacobianWCS(*to_sky.ravel()),
        int(36 / scale) | 1,
    )
    image = galsim.Convolve(galaxy, seeing).drawImage(nx=side, ny=side, wcs=wcs, offset=shift_pix, dtype=float).array
    image += noise * np.random.default_rng([seed, ord(name)]).standard_normal(image.shape)
    psf = seeing.drawImage(nx=41, ny=41, wcs=wcs).array
    return BandImage(image=image, psf=psf, pixel_scale_arcsec=scale, band=name, to_sky=to_sky, zeropoint_mag=30.0)


@settings(max_examples=4)
@given(turn_deg=st.floats(0, 360), mirrored=st.booleans())
def test_bands_of_unlike_grids_and_seeing_give_the_trend(turn_deg, mirrored):
    bands = (
        band_of("g", fwhm=1.6, scale=0.45, turn_deg=turn_deg, mirrored=mirrored),
        band_of("r"),
        band_of("i", fwhm=0.7, scale=0.2, turn_deg=-turn_deg, shift_pix=(0.6, -0.4)),
        band_of("z", mirrored=not mirrored),
    )
    rows = fit_multiband(GalaxyImages(bands=bands, redshift=0.1))
    for name, row in rows.items():
        assert (row.sersic_re_arcsec, row.sersic_n) == pytest.approx(truth_at(WAVELENGTHS_UM[name]), rel=0.03)
        assert (row.sersic_q, row.sersic_pa_deg, row.bands_fitted) == pytest.approx((0.5, 60, 4), rel=0.02)
        assert row.sersic_mag == pytest.approx(30 - 2.5 * np.log10(3e4), abs=0.02)
    re, n = truth_at(0.55)
    kpc = FlatLambdaCDM(70, 0.3).kpc_proper_per_arcmin(0.1).value / 60
    assert (rows["z"].rest_re_kpc, rows["z"].rest_n) == pytest.approx((re * kpc, n), rel=0.02)


def test_the_errors_at_rest_match_the_scatter():
    galaxies = [
        GalaxyImages(bands=tuple(band_of(name, seed, noise=6.0) for name in "gri"), redshift=0.1) for seed in range(25)
    ]
    rows = [fit_multiband(galaxy)["r"] for galaxy in galaxies]
    for name in ("rest_re_kpc", "rest_n"):
        values, errors = np.array([(getattr(row, name), getattr(row, f"{name}_err")) for row in rows]).T
        assert 0.6 < values.std() / errors.mean() < 1.4


@pytest.mark.parametrize(("redshift", "known"), [(None, False), (0.0, False), (0.05, True), (0.5, True), (0.7, False)])
def test_the_rest_frame_must_lie_near_the_bands(redshift, known):
    row = fit_multiband(GalaxyImages(bands=(band_of("r"),), redshift=redshift))["r"]
    assert np.isfinite([row.rest_re_kpc, row.rest_n]).tolist() == [known, known]
    if known:
        assert row.rest_n == pytest.approx(row.sersic_n) and row.rest_n_err > 2 * row.sersic_n_err


def test_one_band_is_the_single_fit():
    band = band_of("r")
    alone, row = (
        measure_morphometry(band.image, band.psf, pixel_scale=0.3),
        fit_multiband(GalaxyImages(bands=(band,)))["r"],
    )
    assert (row.sersic_n, row.sersic_re_arcsec_err) == pytest.approx((alone.sersic_n, alone.sersic_re_arcsec_err))


@pytest.mark.parametrize(("index", "n", "held"), [(1.5, 1.5, True), ((0.5, 1.2), 1.2, True), ("1:4", 1.5, False)])
def test_the_index_can_be_held_or_bounded(index, n, held):
    band, chosen = band_of("r"), SersicSettings(n=index)
    together = fit_multiband(GalaxyImages(bands=(band, band_of("i"))), sersic=chosen)
    for row in (measure_morphometry(band.image, band.psf, pixel_scale=0.3, sersic=chosen), together["r"]):
        assert row.sersic_n == pytest.approx(n, rel=0.03)
        assert row.sersic_re_arcsec == pytest.approx(3.0, rel=0.1)
        assert bool(row.flags & MorphFlag.INDEX_HELD) == held
    assert together["i"].sersic_n == pytest.approx(n if held else truth_at(0.76)[1], rel=0.03)


def test_an_index_has_one_spelling_and_a_bad_one_is_refused():
    assert {Recipe.of("sersic", {"sersic.n": each}).own.n for each in ("0.5:2", "0.50 - 2", "0.5..2.0")} == {"0.5:2"}
    for bad in ("one", "2:1", 0, 11, "nan", (1, 2, 3), None, "", True):
        with pytest.raises(InvalidInputError, match=r"sersic\.n is"):
            SersicSettings(n=bad)
