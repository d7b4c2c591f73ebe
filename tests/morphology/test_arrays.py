"""The forms in which the array functions take an image."""

from dataclasses import replace

import galsim
import numpy as np
import pytest
from astropy import units
from astropy.utils.masked import Masked

from morphology import decompose, measure_morphometry
from morphology.arrays import band_from_arrays
from morphology.errors import InvalidInputError
from morphology.resampling import on_square_pixels

SEEING = galsim.Moffat(beta=3.5, fwhm=1.3)
GALAXY = galsim.Convolve(galsim.Exponential(half_light_radius=2.5, flux=1e5).shear(g1=0.2, g2=0.1), SEEING)
PSF = SEEING.drawImage(nx=25, ny=25, scale=0.4).array
MODEL = GALAXY.drawImage(nx=81, ny=81, scale=0.4, dtype=float).array
IMAGE = MODEL + np.random.default_rng(0).normal(0, 5, MODEL.shape)


def test_quantities_are_converted_and_give_the_zero_point():
    given = {"pixel_scale": 400 * units.mas, "sigma": 5e-3 * units.uJy, "position": (40, 41) * units.pix}
    band = band_from_arrays(IMAGE * units.nJy, PSF * units.ct, **given)
    assert type(band.image) is type(band.psf) is np.ndarray and np.array_equal(band.image, IMAGE)
    found = (band.pixel_scale_arcsec, band.sigma[0, 0], band.y_pix, band.zeropoint_mag)
    assert found == pytest.approx((0.4, 5, 41, 31.4))
    assert band_from_arrays(IMAGE * units.ct, PSF, pixel_scale=0.4).zeropoint_mag is None
    with pytest.raises(InvalidInputError, match="sigma is in nJy2; give it in nJy"):
        band_from_arrays(IMAGE * units.nJy, PSF, pixel_scale=0.4, sigma=25 * units.nJy**2)


@pytest.mark.parametrize("unit", [units.mag / units.arcsec**2, units.mag(units.AB / units.arcsec**2)])
def test_an_image_in_magnitudes_is_made_linear(unit):
    band = band_from_arrays((25 - 2.5 * np.log10(MODEL.clip(1e-3) / 0.16)) * unit, PSF, pixel_scale=0.4)
    assert band.zeropoint_mag - 2.5 * np.log10(band.image.sum()) == pytest.approx(25 - 2.5 * 5, abs=0.01)


@pytest.mark.parametrize("masked", [Masked, np.ma.array, lambda values, mask: Masked(values * units.Jy, mask=mask)])
def test_masked_pixels_hold_no_data(masked):
    band = band_from_arrays(masked(IMAGE, mask=IMAGE < -10), PSF, pixel_scale=0.4)
    assert type(band.image) is np.ndarray and np.array_equal(np.isnan(band.image), IMAGE < -10)


@pytest.mark.parametrize("unit", [1e-40, 1e-21, 1e-17, 1e16, 1e30, 1e200])
def test_any_linear_unit_gives_the_same_galaxy(unit):
    plain, scaled = (measure_morphometry(IMAGE * by, PSF, pixel_scale=0.4, sigma=5 * by) for by in (1, unit))
    assert (scaled.sersic_n, scaled.c1, scaled.flags) == pytest.approx(
        (plain.sersic_n, plain.c1, plain.flags), rel=1e-3
    )
    for name in ("petro_flux", "petro_flux_err", "sky_sigma", "sersic_intensity"):
        assert getattr(scaled, name) / unit == pytest.approx(getattr(plain, name), rel=1e-3), name


def test_the_filling_of_blank_pixels_is_not_a_unit():
    image = np.where(np.indices(IMAGE.shape)[0] < 50, 1e30, IMAGE)
    assert band_from_arrays(image, PSF, pixel_scale=0.4).divided_by == 1


def test_a_sigma_is_held_against_the_sky_if_there_is_noise():
    with pytest.raises(InvalidInputError, match="times the noise that the sky shows"):
        band_from_arrays(IMAGE, PSF, pixel_scale=0.4, sigma=1 / 25)
    assert band_from_arrays(MODEL, PSF, pixel_scale=0.4, sigma=5).sigma.max() == 5


@pytest.mark.parametrize("to_sky", [[[0.5, 0], [0, 0.32]], [[-0.4, 0.06], [0, 0.4]], [[0.1, 0.45], [0.35, -0.025]]])
def test_oblong_and_skewed_pixels_are_made_square(to_sky):
    def drawn(source, side, matrix, offset=(0, 0)):
        shape = np.broadcast_to(side, 2)
        wcs = galsim.JacobianWCS(*np.ravel(matrix))
        return source.drawImage(ny=shape[0], nx=shape[1], wcs=wcs, offset=offset, dtype=float).array

    image, mask = drawn(GALAXY, 81, to_sky, (3, -2)), np.zeros((81, 81))
    image[20, 20], mask[20, 20] = 1e6, 1
    given = {"pixel_scale": 0.4, "to_sky": to_sky, "position": (43, 38), "mask": mask}
    band = on_square_pixels(band_from_arrays(image, drawn(SEEING, 25, to_sky), **given))
    assert band.to_sky.T @ band.to_sky == pytest.approx(0.16 * np.eye(2), abs=1e-9)
    offset = np.subtract(band.position_pix, replace(band, x_pix=None, y_pix=None).position_pix)
    truth = drawn(GALAXY, band.image.shape, band.to_sky, offset)
    # The old pixels' own shape stays in both the image and the PSF, and is worth about a percent of the peak.
    assert np.nanmax(np.abs(band.image - truth)[~band.mask]) < 0.01 * truth.max()
    assert np.abs(band.psf - drawn(SEEING, band.psf.shape, band.to_sky)).max() < 0.015 * band.psf.max()
    assert 1 <= band.mask.sum() <= 6


def test_shapelets_are_normalised_in_the_unit_of_a_tiny_image():
    plain, tiny = (decompose(IMAGE * unit, PSF, pixel_scale=0.4, resolution="2arcsec") for unit in (1.0, 1e-30))
    assert tiny.normalisation / 1e-30 == pytest.approx(plain.normalisation, rel=1e-4)
