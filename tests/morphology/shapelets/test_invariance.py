"""Simulated galaxies through preparation and both routes. benchmarks.validation.shapelets is the full study."""

from dataclasses import replace
from functools import cache

import galsim
import numpy as np
import pytest

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, nanomaggies
from benchmarks.validation import shapelet_invariance as invariance
from benchmarks.validation.shapelet_galaxies import FAR, MAG, MODELS, NEAR, at_target, observe, with_star
from benchmarks.validation.shapelet_integrals import phi
from benchmarks.validation.shapelet_invariance import shapelets_of
from morphology import ShapeletFlag, reconstruct
from morphology.images import FWHM_PER_SIGMA, CatalogMoments
from morphology.shapelets.coefficients import centroid, flipped, to_vector

DISC = "n = 1, Re = 3 kpc"


@cache
def seen(name, view):
    return observe(MODELS[name](), view)


@pytest.mark.parametrize("name", MODELS)
def test_distance_seeing_and_orientation_leave_the_vector_alone(name):
    assert invariance.near_to_far(seen(name, NEAR), seen(name, FAR)) < 0.01


@pytest.mark.parametrize("name", [DISC, "n = 4, Re = 3 kpc", "Two-armed spiral"])
def test_noise_moves_the_vector_little(name):
    assert np.median(invariance.noise_distances(seen(name, FAR), FAR, 15)) < 0.06


@pytest.mark.parametrize("change", invariance.SHAPE_CHANGES)
def test_the_vector_follows_the_profile_and_not_the_size_or_inclination(change):
    distance = invariance.shape_distance(change)
    assert distance < 0.08 if change.startswith("Disc") else distance > 0.15


@pytest.mark.parametrize("name", [DISC, "n = 4, Re = 3 kpc", "Two-armed spiral"])
@pytest.mark.parametrize("noisy", [False, True])
def test_a_star_as_bright_as_the_galaxy_is_masked(name, noisy):
    assert max(invariance.star_distances(MODELS[name](), NEAR, (0, 90), noisy)) < 0.03


def test_a_star_on_the_galaxy_is_flagged():
    assert shapelets_of(with_star(seen(DISC, NEAR), NEAR, 9.0, 0), NEAR).flags == ShapeletFlag.BASIS_NEIGHBOUR


def test_a_colour_gradient_comes_back_through_different_seeing_and_orientation():
    true, found = invariance.colour_profile(np.array([0, 1.5, 3, 6]))
    assert true[0] - true[-1] > 0.4
    assert found == pytest.approx(true, abs=0.01)


@pytest.mark.parametrize("name", ["Bulge and disc", "Lopsided disc"])
def test_matched_equals_a_plain_sum_on_galsims_image_at_the_target_with_galsims_moments(name):
    row, side = shapelets_of(seen(name, NEAR), NEAR), len(seen(name, NEAR).image)
    target = at_target(MODELS[name](), NEAR, side)
    moments = target.FindAdaptiveMom()
    q, angle = moments.observed_shape.q, moments.observed_shape.beta.rad
    major, minor = moments.moments_sigma / q**0.5, moments.moments_sigma * q**0.5
    x0, y0 = moments.moments_centroid.x - 1, moments.moments_centroid.y - 1
    assert (row.x_pix, row.y_pix, row.angle_deg) == pytest.approx((x0, y0, np.degrees(angle) % 180), abs=0.01)
    assert row.scale1_arcsec / PIXEL_SCALE_ARCSEC == pytest.approx(major, rel=1e-3)
    assert row.scale2_kpc == pytest.approx(minor * PIXEL_SCALE_ARCSEC / NEAR.arcsec_per_kpc, rel=1e-3)

    y, x = np.indices((side, side)).reshape(2, -1)
    along = (x - x0 + 1j * (y - y0)) * np.exp(-1j * angle)
    plain = to_vector(phi(15, along.real / major) * target.array.ravel() @ phi(15, along.imag / minor).T)
    found = row.coefficients * row.normalisation
    flips = [flipped(plain, (first, second)) for first in (1, -1) for second in (1, -1)]
    assert min(np.linalg.norm(found - flip) for flip in flips) < 1e-3 * np.linalg.norm(plain)


@pytest.mark.parametrize(("route", "tolerance"), [("matched", 0.01), ("paper", 0.04)])
@pytest.mark.parametrize("view", [NEAR, FAR])
def test_the_reconstruction_is_the_galaxy_at_the_target_resolution(route, tolerance, view):
    # The paper route also averages over a pixel at z = 0.07, and truncates before it deconvolves.
    band = seen("Lopsided disc", view)
    row, target = shapelets_of(band, view, route), at_target(MODELS["Lopsided disc"](), view, len(band.image)).array
    missed = np.linalg.norm(reconstruct(row, band.image.shape) - target) / np.linalg.norm(target)
    assert missed < tolerance
    assert row.residual == pytest.approx(missed, abs=0.003)
    assert row.normalisation == pytest.approx(nanomaggies(MAG), rel=0.02)
    assert row.flags == 0


def test_the_paper_route_keeps_the_seeing_in_its_scales_and_ends_on_the_centroid():
    band = seen("Lopsided disc", FAR)
    row, observed = shapelets_of(band, FAR, "paper"), galsim.Image(band.image).FindAdaptiveMom()
    sigmas = observed.moments_sigma * observed.observed_shape.q ** np.array([-0.5, 0.5]) * PIXEL_SCALE_ARCSEC
    expected = np.hypot(sigmas, 2 * FAR.arcsec_per_kpc / FWHM_PER_SIGMA)
    assert (row.scale1_arcsec, row.scale2_arcsec) == pytest.approx(expected, rel=1e-3)
    assert centroid(row.coefficients) == pytest.approx([0, 0], abs=1e-3)


def test_the_paper_route_takes_catalog_moments_when_they_describe_an_ellipse():
    def with_moments(**moments):
        return shapelets_of(replace(seen(DISC, NEAR), moments=CatalogMoments(**moments)), NEAR, "paper")

    # Sigmas of 8 and 6 pixels, with the major axis at 120 degrees.
    row = with_moments(size_pix2=100, e1=0.28 * np.cos(np.radians(240)), e2=0.28 * np.sin(np.radians(240)))
    expected = np.hypot(np.array([8, 6]) * PIXEL_SCALE_ARCSEC, 2 * NEAR.arcsec_per_kpc / FWHM_PER_SIGMA)
    assert (row.scale1_arcsec, row.scale2_arcsec, row.angle_deg) == pytest.approx((*expected, 120), rel=1e-6)
    own = shapelets_of(seen(DISC, NEAR), NEAR, "paper")
    assert with_moments(size_pix2=-9999, e1=-9999, e2=-9999).scale1_arcsec == own.scale1_arcsec


@pytest.mark.parametrize("route", ["matched", "paper"])
@pytest.mark.parametrize("turn", [np.fliplr, np.transpose, np.rot90])
def test_turning_the_arrays_gives_the_same_row(route, turn):
    band = replace(seen("Two-armed spiral", FAR), x_pix=None, y_pix=None, to_sky=None)
    turned = replace(band, image=turn(band.image), psf=turn(band.psf))
    assert invariance.distance(shapelets_of(band, FAR, route), shapelets_of(turned, FAR, route)) < 1e-3
