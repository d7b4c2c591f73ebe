import re

import galsim
import numpy as np
import pytest
from astropy import units
from astropy.cosmology import FlatLambdaCDM
from astropy.io import fits

from morphology import InvalidInputError, observe_again
from tests.shared_data import DATA, needs_data

COSMOS = FlatLambdaCDM(H0=70, Om0=0.3)
GROUND, SPACE = galsim.Moffat(3, fwhm=1.2), galsim.Airy(lam_over_diam=0.14)


def drawn(redshift, seeing, scale, side):
    """A disc of 4 kpc, whose f_nu is (1 + z) L / (4 pi D^2), and the PSF's image."""
    flux = 1e7 * (1 + redshift) / COSMOS.luminosity_distance(redshift).value ** 2
    re_arcsec = 4 * COSMOS.arcsec_per_kpc_proper(redshift).value
    galaxy = galsim.Exponential(half_light_radius=re_arcsec, flux=flux).shear(q=0.5, beta=0.6 * galsim.radians)
    image = galsim.Convolve(galaxy, seeing).drawImage(nx=side, ny=side, scale=scale).array
    return image, seeing.drawImage(nx=101, ny=101, scale=scale).array


NEAR, PSF = drawn(0.04, GROUND, 0.4, 160)
SAME = {"pixel_scale": 0.4, "redshift": 0.04, "to_psf": PSF, "to_pixel_scale": 0.4}


def noisy(sigma, seed=0):
    return NEAR + np.random.default_rng(seed).normal(0, sigma, NEAR.shape)


@pytest.mark.parametrize(("redshift", "seeing", "scale"), [(0.1, GROUND, 0.4), (0.07, GROUND, 0.17), (2, SPACE, 0.06)])
def test_a_moved_galaxy_has_the_pixels_of_one_drawn_there(redshift, seeing, scale):
    there, psf = drawn(redshift, seeing, scale, 91)
    options = SAME | {"to_psf": psf, "to_pixel_scale": scale}
    seen = observe_again(NEAR, PSF, **options, to_redshift=redshift, to_sky_sigma=0, to_shape=there.shape)
    # The PSF's image lacks up to 1% of its light, which is shared out among the rest.
    assert np.abs(seen.image * psf.sum() - there).max() < 0.005 * there.max()
    assert (seen.x_pix, seen.y_pix) == (45, 45)


@pytest.mark.parametrize("to_redshift", [0.04, 0.06, 0.15])
def test_the_noise_is_white_and_as_asked_both_on_the_source_and_beyond_it(to_redshift):
    clean = observe_again(NEAR, PSF, **SAME, to_redshift=to_redshift, to_sky_sigma=0, to_shape=(200, 200)).image
    options = SAME | {"to_redshift": to_redshift, "to_shape": (200, 200)}
    with pytest.raises(InvalidInputError, match="deeper") as refusal:
        observe_again(noisy(0.05), PSF, **options, to_sky_sigma=1e-4)
    least = 1.05 * float(re.search(r"becomes (\S+)", str(refusal.value))[1])
    noise = np.array(
        [observe_again(noisy(0.05, i), PSF, **options, to_sky_sigma=least, seed=i + 9).image for i in range(8)]
    )
    for part in (noise - clean)[:, 80:120, 80:120], noise[:, :16]:
        assert part.std() == pytest.approx(least, rel=0.03)
        assert part.reshape(8, -1, 4, part.shape[2] // 4, 4).sum((2, 4)).std() == pytest.approx(4 * least, rel=0.08)


def test_the_galaxys_own_noise_follows_the_gain():
    clean = observe_again(NEAR, PSF, **SAME, to_sky_sigma=0).image
    seen = observe_again(NEAR, PSF, **SAME, to_sky_sigma=0.01, to_gain=500)
    assert ((seen.image - clean) / np.sqrt(1e-4 + clean / 500))[clean > 0.1].std() == pytest.approx(1, abs=0.07)


def test_a_seed_gives_the_same_pixels_and_the_input_is_left_alone():
    image = noisy(0.02)
    first, again, other = (observe_again(image, PSF, **SAME, to_sky_sigma=0.1, seed=seed).image for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other) and np.array_equal(image, noisy(0.02))


def test_a_sky_and_blank_pixels_are_not_moved_with_the_galaxy():
    image = noisy(0.005) + 100
    image[84:88, 84:88] = np.nan
    seen = observe_again(image, PSF, **SAME, to_sky_sigma=0.006)
    assert seen.image.sum() == pytest.approx(NEAR.sum(), rel=0.02)


def test_a_sharper_target_is_refused_with_a_redshift_that_works():
    options = SAME | {"to_psf": SPACE.drawImage(nx=61, ny=61, scale=0.06).array, "to_pixel_scale": 0.06}
    with pytest.raises(InvalidInputError, match=r'sharper.*0\.1\d+" wide') as refusal:
        observe_again(NEAR, PSF, **options, to_redshift=0.1, to_sky_sigma=0)
    least = float(re.search(r"from a redshift of ([\d.]+)\.", str(refusal.value))[1])
    observe_again(NEAR, PSF, **options, to_redshift=least, to_sky_sigma=0)
    with pytest.raises(InvalidInputError, match="sharper"):
        observe_again(NEAR, PSF, **options, to_redshift=0.85 * least, to_sky_sigma=0)


def test_a_psf_of_one_pixel_means_a_simulation_whose_grain_is_not_noise():
    grainy = np.random.default_rng(0).poisson(100 * NEAR) / 100
    seen = observe_again(grainy, np.pad([[1.0]], 2), **SAME, to_sky_sigma=0)
    assert seen.image.sum() == pytest.approx(grainy.sum(), rel=1e-3)


def test_a_luminosity_at_rest_has_the_flux_that_its_distance_gives():
    light, z = NEAR.astype(float) * 1e19 * units.W / units.Hz, 0.5
    options = {"to_psf": PSF, "to_pixel_scale": 0.1, "to_sky_sigma": 0}
    seen = observe_again(light, pixel_scale=300 * units.pc, redshift=0, to_redshift=z, **options)
    expected = ((1 + z) * light.sum() / (4 * np.pi * COSMOS.luminosity_distance(z) ** 2)).to(units.ABmag).value
    assert seen.zeropoint_mag - 2.5 * np.log10(seen.image.sum()) == pytest.approx(expected, abs=0.005)


@needs_data
def test_simulations_keep_their_magnitudes():
    cube, header = fits.getdata(next((DATA / "simulations").glob("188916*")), header=True)
    options = {"to_psf": SPACE.drawImage(nx=61, ny=61, scale=0.04).array, "to_pixel_scale": 0.04}
    light = cube[10] * units.Unit(header["BUNIT"])
    seen = observe_again(light, pixel_scale=header["CDELT2"] * units.deg, redshift=3, **options, to_sky_sigma=0)
    assert seen.zeropoint_mag - 2.5 * np.log10(seen.image.sum()) == pytest.approx(header["MAG11"], abs=0.02)

    mu, header = fits.getdata(next((DATA / "simulations").glob("photo_r*")), header=True)
    z, pixel = header["REDSHIFT"], header["CDELT1"] * units.pc
    options = {"to_psf": PSF, "to_pixel_scale": 0.4, "to_sky_sigma": 1e-3 * units.nJy}
    seen = observe_again(mu * units.mag / units.arcsec**2, pixel_scale=pixel, redshift=z, to_redshift=0.1, **options)
    here = -2.5 * np.log10(
        (10 ** (-0.4 * mu)).sum() * (pixel * COSMOS.arcsec_per_kpc_proper(z)).to("arcsec").value ** 2
    )
    with pytest.raises(InvalidInputError, match="in magnitudes"):
        observe_again(mu, pixel_scale=0.1, **options)
    fainter = (COSMOS.distmod(0.1) - COSMOS.distmod(z)).value - 2.5 * np.log10(1.1 / (1 + z))
    assert seen.zeropoint_mag - 2.5 * np.log10(seen.image.sum()) == pytest.approx(here + fainter, abs=0.005)
    assert seen.sigma[0, 0] == pytest.approx(1e-3 / 3631, rel=1e-3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"redshift": None, "to_redshift": 0.1}, "redshift is None"),
        ({"redshift": 0, "to_redshift": 0.1}, "as a length"),
        ({"to_redshift": -1}, "to_redshift is -1"),
        ({"to_sky_sigma": np.nan}, "to_sky_sigma is nan"),
        ({"to_sky_sigma": 1 * units.nJy}, "zeropoint"),
        ({"to_zeropoint": 25}, "zeropoint"),
        ({"to_pixel_scale": 1e-4}, "limit is 4096"),
        ({"to_psf": np.zeros((5, 5))}, "sums to 0"),
        ({"to_shape": 50}, "to_shape"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_named(change, words):
    with pytest.raises(InvalidInputError, match=words):
        observe_again(NEAR, PSF, **SAME | {"to_sky_sigma": 0.1} | change)
