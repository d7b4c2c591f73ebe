import numpy as np
import pytest

from benchmarks.sersic_trials import prepared
from benchmarks.validation.morphometry_scenes import moffat, noisy, sersic_light, spiral_light
from morphology.hubble.appearance import appearance_of
from morphology.hubble.standard import standard_indices
from tests.morphology.hubble.scenes import band, seen
from training.copies import Original
from training.sample import raw_indices

LIGHTS = {
    "spheroid": lambda: 12_000 * sersic_light(480, 4.0, 40.0, 0.8),
    "disc": lambda: 8000 * sersic_light(480, 1.0, 48.0, 0.5),
    "spiral": lambda: 9000 * spiral_light(np.random.default_rng(2), 480, 48.0, 0.8),
}


@pytest.mark.parametrize("name", LIGHTS)
def test_standardised_indices_are_those_measured_in_the_reference_conditions(name):
    light, rng = LIGHTS[name]().astype(np.float32), np.random.default_rng(0)
    sharp = prepared(seen(light, 1, 8.0, 0.002))
    brightness = float(sharp.profile.mean_between(0.0, sharp.rp_pix))
    original = Original(cube=np.array([light] * 3), rp_pix=sharp.rp_pix, brightness=brightness, seeing_pix=0.0)
    truth = raw_indices(original.reference_copy(rng))
    for conditions in ((1, 2.0, 0.002), (3, 3.3, 0.02), (6, 3.0, 0.03)):
        values = list(standard_indices(appearance_of(prepared(seen(light, *conditions)))).values())
        np.testing.assert_allclose(values[:4], truth[:4], atol=0.05)
        assert values[4] == pytest.approx(truth[4], abs=0.1)  # a poor image hides some of the arms


@pytest.mark.parametrize("light", [300 * moffat((81, 81), 40, 40), np.zeros((81, 81))], ids=["star", "sky"])
def test_what_the_network_cannot_speak_for_has_none(light):
    assert standard_indices(appearance_of(prepared(band(noisy(light, 0))))) == {}
