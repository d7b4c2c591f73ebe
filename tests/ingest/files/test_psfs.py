"""PSFs from finer pixels, from stars and from a width, against GalSim's drawings."""

import galsim
import galsim.des
import numpy as np
import pytest
from astropy.io import fits

from ingest.files.images import ingest_files
from ingest.files.psfs import assumed_psf
from ingest.files.stars import stack_stars
from tests.ingest.files.samples import SCALE, blob, save, save_hdus, stored_bands, table, wcs_cards

SEEING = galsim.Moffat(beta=3.5, fwhm=1.2).shear(g1=0.04, g2=-0.03)


def drawn(source, side, scale=SCALE, **options):
    return source.drawImage(nx=side, ny=side, scale=scale, **options).array


def difference(psf, truth=SEEING):
    """The largest, over the true peak."""
    true = drawn(truth, len(psf))
    return np.abs(psf / psf.sum() - true / true.sum()).max() / true.max()


def test_a_psf_on_other_pixels_is_brought_to_the_images(catalog, tmp_path):
    save(tmp_path / "a.fits", blob(), **wcs_cards())
    fine_wcs = wcs_cards() | {"CDELT1": -SCALE / 7200, "CDELT2": SCALE / 7200}
    save(tmp_path / "wcs.fits", drawn(SEEING, 61, SCALE / 2), **fine_wcs)
    save(tmp_path / "even.fits", drawn(SEEING, 120, SCALE / 4), OVERSAMP=4)
    save(tmp_path / "scale.fits", drawn(SEEING, 91, 0.13), PIXELSCL=0.13, OVERSAMP=4)
    save(tmp_path / "bare.fits", drawn(SEEING, 93, SCALE / 3))
    blurred = galsim.Convolve(SEEING, galsim.Pixel(SCALE))
    save(tmp_path / "psfex.fits", drawn(blurred, 75, 0.4 * SCALE, method="no_pixel"), PSF_SAMP=0.4)
    simulated = [
        (name, drawn(SEEING, 30 * by, SCALE / by), {"PIXELSCL": SCALE / by})
        for name, by in (("OVERSAMP", 2), ("DET_SAMP", 1))
    ]
    save_hdus(tmp_path / "stpsf.fits", *simulated)
    names = ("wcs", "even", "scale", "bare", "psfex", "stpsf")
    lines = [f"{name},a.fits,{name}.fits,{3 if name == 'bare' else ''}" for name in names]
    assert ingest_files(catalog, table(tmp_path, "name,image,psf,psf_oversampling", *lines)).refused == {}
    for name in names:
        assert difference(stored_bands(catalog, name)["r"].psf) < 0.007, name


def test_a_psfex_model_is_read_at_the_galaxy_as_galsim_reads_it(catalog, tmp_path):
    shears = [(0, 0), (0.3, 0), (0, 0.3), (-0.2, 0), (0, -0.3), (0.2, 0.2)]
    fine = np.array([drawn(SEEING.shear(g1=g1, g2=g2), 61, SCALE / 2, method="no_pixel") for g1, g2 in shears])
    fine[1:] = 2 * (fine[1:] - fine[0])
    cards = {"POLNAXIS": 2, "POLNGRP": 1, "POLDEG1": 2, "PSFNAXIS": 3, "PSFAXIS3": 6, "PSF_SAMP": 0.5}
    for axis, name in enumerate(("X_IMAGE", "Y_IMAGE"), 1):
        each = {"POLNAME": name, "POLGRP": 1, "POLZERO": 100.0, "POLSCAL": 190.0, "PSFAXIS": 61}
        cards |= {f"{keyword}{axis}": value for keyword, value in each.items()}
    column = fits.Column("PSF_MASK", f"{fine.size}E", dim="(61,61,6)", array=fine[None])
    fits.BinTableHDU.from_columns([column], fits.Header(cards), name="PSF_DATA").writeto(path := tmp_path / "a.psf")
    frame = save(tmp_path / "a.fits", blob((200, 200), (160, 50)))
    ingest_files(catalog, table(tmp_path, "name,x,y", "a,160,50"), image=frame, psf=path, pixel_scale=SCALE)
    true = galsim.des.DES_PSFEx(str(path)).getPSF(galsim.PositionD(161, 51))
    ours = stored_bands(catalog, "a")["r"].psf
    true = drawn(true, len(ours), 1, method="no_pixel")
    assert ours / ours.sum() == pytest.approx(true / true.sum(), abs=0.003 * float(true.max()))


def field(stars, galaxies, seed=0, side=500):
    rng = np.random.default_rng(seed)
    image = galsim.Image(rng.normal(100, 1, (side, side)), scale=SCALE)
    sources = [SEEING] * stars + [
        galsim.Convolve(
            galsim.Exponential(half_light_radius=rng.uniform(0.4, 2)).shear(
                q=rng.uniform(0.4, 1), beta=rng.uniform(0, 3) * galsim.radians
            ),
            SEEING,
        )
        for _ in range(galaxies)
    ]
    for source in sources:
        stamp = (source * 10 ** rng.uniform(3.3, 4.7)).drawImage(
            nx=61, ny=61, scale=SCALE, center=rng.uniform(32, side - 32, 2)
        )
        image[stamp.bounds] += stamp
    image.array[tuple(rng.integers(0, side, (2, 30)))] += 500  # cosmic rays
    return image.array


def test_stars_are_told_from_galaxies_and_stacked(catalog, tmp_path):
    path = table(tmp_path, "name,x,y", "a,250,250")
    options = {"image": save(tmp_path / "field.fits", field(15, 25)), "pixel_scale": SCALE}
    for given in ({}, {"psf_fwhm": 1.3}):
        ingest_files(catalog, path, **options, **given)
        band = stored_bands(catalog, "a")["r"]
        assert not band.psf_assumed and difference(band.psf) < 0.03
    for given in ({"psf_fwhm": 0.6}, {"psf_fwhm": 1.3, "psf_beta": 3}):
        ingest_files(catalog, path, **options, **given)
        assert stored_bands(catalog, "a")["r"].psf_assumed


@pytest.mark.parametrize("seed", range(3))
def test_a_field_of_galaxies_gives_no_psf(seed):
    stack = stack_stars(field(0, 40, seed))
    assert stack is None or not stack.is_credible(None)


@pytest.mark.parametrize("fwhm", [0.12, 1.2])
def test_an_assumed_psf_has_its_width_and_wings(fwhm):
    psf = assumed_psf(fwhm, fwhm / 6)
    middle = len(psf) // 2
    assert (psf[middle, middle + 3] / psf.max(), psf.sum()) == pytest.approx((0.5, 1), rel=1e-5)
    wings = np.hypot(*np.indices(psf.shape) - middle) > 9
    # Real PSFs have more light out there than turbulence alone gives, and less than the heaviest Moffat profiles.
    bounds = (galsim.Kolmogorov(fwhm=6), galsim.Moffat(1.5, fwhm=6, trunc=50))
    least, most = (drawn(profile, len(psf), 1, method="no_pixel") for profile in bounds)
    assert least[wings].sum() / least.sum() < psf[wings].sum() < most[wings].sum() / most.sum()
