"""Other bands take the reference band's geometry and mask, whatever their pixel grids."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.validation.morphometry_scenes import PSF
from morphology import BandImage, GalaxyImages, MorphFlag
from morphology.errors import InvalidInputError
from morphology.morphometry.measure import measure_prepared
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from tests.morphology.preparation.scene import prepare_bands

GALAXY_ARCSEC, STAR_ARCSEC, PA_DEG = np.array([0.5, -0.3]), np.array([14.0, 9.0]), 35.0


def view(band, shape=(150, 150), scale=0.4, turn_deg=0.0, mirrored=False, at=(75.0, 75.0), brightness=1.0, star=0.5):
    """An inclined disc and a star, fixed on the sky, as one camera sees them."""
    c, s = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    to_sky = scale * np.array([[c, -s], [s, c]]) @ np.diag([-1.0 if mirrored else 1.0, 1.0])
    sky = (np.stack(np.indices(shape)[::-1], axis=-1) - at) @ to_sky.T
    east, north = np.moveaxis(sky - GALAXY_ARCSEC, -1, 0)
    c, s = np.cos(np.radians(PA_DEG)), np.sin(np.radians(PA_DEG))
    disc = np.exp(-np.sqrt((east * s + north * c) ** 2 + ((east * c - north * s) / 0.5) ** 2 + 1) / 3)
    light = 20 * brightness * (disc + star * np.exp(-((sky - STAR_ARCSEC) ** 2).sum(axis=-1)))
    image = light * scale**2 + np.random.default_rng(ord(band)).normal(0, 0.01, shape)
    return BandImage(image=image, psf=PSF, pixel_scale_arcsec=scale, band=band, x_pix=at[0], y_pix=at[1], to_sky=to_sky)


def pixel_of(band, sky_arcsec):
    return np.linalg.solve(band.to_sky, sky_arcsec) + band.position_pix


@pytest.mark.parametrize(
    "grid",
    [
        {"at": (61.3, 88.6)},
        {"turn_deg": 57.0, "mirrored": True},
        {"shape": (201, 240), "scale": 0.27, "turn_deg": 200.0, "at": (130.5, 96.2)},
    ],
    ids=["offset", "turned and mirrored", "finer and larger"],
)
def test_a_band_on_another_grid_gives_the_same_sky_values(grid):
    other = view("g", brightness=0.5, star=0.0, **grid)
    galaxy = prepare_bands(other, view("r"))
    carried = galaxy.bands[0]
    assert galaxy.reference is galaxy.bands[1]
    assert (carried.x_pix, carried.y_pix) == pytest.approx(pixel_of(other, GALAXY_ARCSEC), abs=0.05)
    assert carried.mask[tuple(np.rint(pixel_of(other, STAR_ARCSEC)[::-1]).astype(int))]
    g, r = measure_prepared(galaxy, MorphometrySettings(), raw=True)
    assert (g.flags, r.flags) == (0, 0)
    assert (g.pa_deg, r.pa_deg, r.sersic_pa_deg) == pytest.approx((PA_DEG,) * 3, abs=0.5)
    assert (g.q, g.region_arcsec) == pytest.approx((r.q, r.region_arcsec), rel=1e-9)
    assert g.petro_flux / r.petro_flux == pytest.approx(0.5, rel=0.01)
    assert (g.r50_arcsec, g.rp_arcsec) == pytest.approx((r.r50_arcsec, r.rp_arcsec), rel=0.02)


def test_bands_without_a_wcs_have_parallel_axes():
    coarse = replace(view("g", shape=(100, 100), scale=0.6, at=(49.5, 49.5)), to_sky=None, x_pix=None, y_pix=None)
    carried = prepare_bands(view("r"), coarse).bands[1]
    assert (carried.x_pix, carried.y_pix) == pytest.approx(49.5 + GALAXY_ARCSEC / 0.6, abs=0.05)


def test_a_band_too_faint_to_show_the_galaxy_still_gets_a_flux():
    r, u = measure_prepared(prepare_bands(view("r"), view("u", brightness=0.001)), MorphometrySettings(), raw=True)
    assert MorphFlag.LOW_SNR in MorphFlag(u.flags)
    assert u.petro_flux == pytest.approx(0.001 * r.petro_flux, abs=3 * u.petro_flux_err)


def test_a_misregistered_band_is_flagged():
    assert MorphFlag.OFF_CENTRE in MorphFlag(prepare_bands(view("r"), replace(view("g"), x_pix=80.0)).bands[1].flags)


def test_a_blank_band_does_not_spoil_the_others():
    galaxy = prepare_bands(replace(view("r"), image=np.full((150, 150), np.nan)), view("u", brightness=0.1), view("i"))
    assert [band.flags for band in galaxy.bands] == [MorphFlag.NO_SOURCE, 0, 0]
    assert galaxy.reference.source.band == "i"


def test_the_reference_band_is_a_setting():
    assert prepare_bands(view("r"), view("g", brightness=0.3), reference_band="g").reference.source.band == "g"


@pytest.mark.parametrize("names", ["", "rr"])
def test_bands_must_be_distinct(names):
    with pytest.raises(InvalidInputError, match="at least one"):
        prepare_bands(*map(view, names))


@pytest.mark.parametrize(
    ("brightness", "leader"),
    [
        ({"F435W": 1, "F606W": 0.8, "F160W": 1.2}, "F606W"),
        ({"F115W": 0.2, "F200W": 0.8, "F444W": 1}, "F200W"),
        ({"one": 0.8, "two": 1}, "two"),
    ],
)
def test_without_r_the_nearest_band_that_shows_the_galaxy_well_leads(brightness, leader):
    bands = tuple(replace(view("r", brightness=level), band=name) for name, level in brightness.items())
    for redshift in (None, 3.0):
        galaxy = prepare_galaxy(GalaxyImages(bands=bands, redshift=redshift), PreparationSettings())
        assert galaxy.reference.source.band == leader


def test_an_assumed_psf_is_flagged_in_its_own_band():
    galaxy = prepare_bands(view("r"), replace(view("g"), psf_assumed=True))
    assert [band.flags for band in galaxy.bands] == [0, MorphFlag.PSF_ASSUMED]


def test_keep_overrules_the_mask_of_its_own_band_only():
    spot = np.zeros((150, 150), bool)
    spot[70:73, 80:83] = True
    r, g = prepare_bands(replace(view("r"), mask=spot, keep=spot), replace(view("g"), mask=spot)).bands
    assert not r.mask[spot].any()
    assert g.mask[spot].all()


@pytest.mark.parametrize("grid", [{"turn_deg": 30.0}, {"turn_deg": 90.0}, {"turn_deg": 180.0}, {"mirrored": True}])
def test_a_band_that_is_turned_without_a_wcs_is_flagged(grid):
    at = 75.0 + GALAXY_ARCSEC / 0.4
    bands = [view("r"), view("i"), view("g", **grid)]
    placed = ((band, pixel_of(band, GALAXY_ARCSEC)) for band in bands)
    r, i, g = prepare_bands(*(replace(band, to_sky=None, x_pix=x, y_pix=y) for band, (x, y) in placed)).bands
    assert (r.x_pix, r.y_pix, r.flags, i.flags) == pytest.approx((*at, 0, 0), abs=0.05)
    assert "turned or mirrored" in g.flags.notes[MorphFlag.OFF_CENTRE]
