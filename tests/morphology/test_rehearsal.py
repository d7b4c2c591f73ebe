from benchmarks.galaxies import sersic_galaxies
from morphology import fit_components
from morphology.isophotes.fitting import _fit_all
from morphology.rehearsal import rehearse
from morphology.sersic.algebra import damped_step
from morphology.sersic.rendering import _draw


def test_a_rehearsal_compiles_the_very_kernels_that_a_galaxy_needs():
    rehearse(["components", "appearance", "morphometry"])
    assert all(kernel.signatures for kernel in (_fit_all, _draw, damped_step))
    (galaxy,) = sersic_galaxies(128, 1, seed=3)
    fit_components(galaxy.band.image, galaxy.band.psf, pixel_scale=0.4)
    assert [len(kernel.signatures) for kernel in (_fit_all, _draw, damped_step)] == [1, 1, 1]
