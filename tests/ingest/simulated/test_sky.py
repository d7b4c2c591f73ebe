import galsim
import numpy as np
import pytest
from scipy import fft, stats

from ingest.simulated import simulate_galaxy
from ingest.simulated.observing import draw_observation
from ingest.simulated.population import draw_truth
from ingest.simulated.profiles import Grid, sersic_transform
from morphology.cosmology import kpc_per_arcsec
from morphology.errors import InvalidInputError


@pytest.fixture(scope="module")
def galaxies():
    return [simulate_galaxy(3, index) for index in range(120)]


def test_a_galaxy_depends_on_its_seed_and_index_alone(galaxies):
    again, other = simulate_galaxy(3, 17), simulate_galaxy(4, 17)
    assert (again.truth, again.spectrum) == (galaxies[17].truth, galaxies[17].spectrum)
    assert all(np.array_equal(a.image, b.image) for a, b in zip(again.bands, galaxies[17].bands, strict=True))
    assert other.truth != again.truth
    assert other.name != again.name


def test_a_negative_seed_is_refused():
    with pytest.raises(InvalidInputError, match="0 or more"):
        simulate_galaxy(-1, 0)


@pytest.mark.parametrize("index", [0.7, 1.0, 2.5, 4.0])
def test_a_profile_matches_galsim(index):
    grid, radius, axis_ratio, angle, seeing = Grid.of_side(129), 6.0, 0.5, 0.6, 1.5
    blur = np.exp(-0.5 * seeing**2 * grid.squared_frequency(1, 0))
    transform = sersic_transform(grid, index, np.array([radius]), axis_ratio, angle)[0]
    ours = fft.fftshift(fft.irfft2(transform * blur, (129, 129)))

    # A sharp cut at 7 radii stands in for the fade from 6 to 8.
    circular = radius * np.sqrt(axis_ratio)
    profile = galsim.Sersic(index, half_light_radius=circular, trunc=7 * circular, flux_untruncated=True).withFlux(1)
    profile = galsim.Convolve(profile.shear(q=axis_ratio, beta=angle * galsim.radians), galsim.Gaussian(sigma=seeing))
    theirs = profile.drawImage(nx=129, ny=129, scale=1, method="no_pixel").array
    assert np.abs(ours - theirs).max() < 2e-3 * theirs.max()


def test_pixels_hold_the_true_flux_at_the_stated_position(galaxies):
    # Medians, since neighbours add light to some.
    ratios, offsets = [], []
    for galaxy in galaxies:
        band = galaxy.bands[2]
        y, x = np.indices(band.image.shape)
        radius = np.hypot(x - band.x_pix, y - band.y_pix)
        ratios.append(band.image[radius < 0.35 * len(x)].sum() / 10 ** (-0.4 * (galaxy.true_mag[2] - 22.5)))
        core = band.image * np.exp(-0.5 * (radius / 2) ** 2)
        offsets.append(np.hypot((core * x).sum() / core.sum() - band.x_pix, (core * y).sum() / core.sum() - band.y_pix))
    assert np.median(ratios) == pytest.approx(1, abs=0.03)
    assert np.median(offsets) < 0.03


def test_the_noise_map_and_the_seeing_describe_the_pixels(galaxies):
    for band_index in range(5):
        bands = [galaxy.bands[band_index] for galaxy in galaxies]
        pulls = np.concatenate([(band.image[0] / band.sigma[0]) for band in bands])
        assert stats.median_abs_deviation(pulls, scale="normal") == pytest.approx(1, abs=0.04)
        # SDSS's psfWidth is 0.663 pixels times the root of the noise-equivalent area.
        widths = [0.663 * 0.396 / np.sqrt((band.psf**2).sum()) for band in bands]
        assert widths == pytest.approx([galaxy.observation.seeing_arcsec[band_index] for galaxy in galaxies], rel=0.01)


def test_an_eighth_are_red_discs_or_blue_spheroids(galaxies):
    assert sum(galaxy.truth.off_colour for galaxy in galaxies) == 15

    def median(quantity, early, off_colour):
        return np.median([quantity(g) for g in galaxies if (g.truth.early, g.truth.off_colour) == (early, off_colour)])

    # Strateva et al. (2001) part red from blue at u - r = 2.22, and Kauffmann et al. (2003) old from young at 1.55.
    for quantity, divide in ((lambda g: g.u_r, 2.22), (lambda g: g.spectrum.d4000, 1.55)):
        assert min(median(quantity, True, False), median(quantity, False, True)) > divide
        assert max(median(quantity, True, True), median(quantity, False, False)) < divide


def test_the_sample_obeys_kelly_and_mckays_cuts():
    rng = np.random.default_rng(0)
    for _ in range(500):
        seen, truth = draw_observation(rng), draw_truth(rng, off_colour=False)
        assert seen.redshift < 0.07
        assert seen.seeing_arcsec.max() * kpc_per_arcsec(seen.redshift) < 2
        assert truth.absolute_mag <= -19.77
