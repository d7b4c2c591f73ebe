from dataclasses import replace

import numpy as np
import pytest

from benchmarks import efigi
from benchmarks.hubble.features import appearances
from benchmarks.hubble.smooth import at_each_depth, dwarf_spheroidals
from morphology.errors import InvalidInputError
from morphology.hubble.model import shipped_model
from morphology.hubble.training import fit_hubble
from tests.morphology.hubble.scenes import band, elliptical, spiral
from tests.shared_data import needs_data
from training import classes
from training import stages as recipe
from training.learning import Recipe, learn
from training.measured import Copies, Lessons
from training.sample import labels
from training.stages import train


@pytest.fixture(scope="module")
def observed():
    """Every fifth of EFIGI's galaxies: features and flags near and far, and labels."""
    names = efigi.attributes()["PGCname"][::5]
    near, far = (appearances([efigi.observe(name, each) for name in names]) for each in (efigi.NEAR, efigi.FAR))
    return near, far, {name: values[::5] for name, values in labels().items()}


def test_a_network_learns_a_formula_and_passes_over_unknown_targets():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (3000, 6)).astype(np.float32)
    truth = np.array([10 + 3 * x[:, 4] * x[:, 5], np.abs(x[:, 3])]).T
    targets = np.where(rng.random(truth.shape) < 0.3, np.float32("nan"), truth)[:2500]
    network = learn(x[:2500], targets, np.ones(2, np.float32), np.arange(2500), Recipe(steps=600, decay=0.01), rng)
    assert (np.std(network(x[2500:]) - truth[2500:], axis=0) < 0.2 * truth.std(axis=0)).all()


@needs_data
def test_a_model_trained_from_nothing_types_galaxies_that_it_never_saw(observed, monkeypatch):
    for module, name, steps in ((recipe, "_TEACHER", 80), (recipe, "_PUPIL", 300), (classes, "_DWARF", 60)):
        monkeypatch.setattr(module, name, replace(getattr(module, name), steps=steps))  # so few galaxies need no more
    monkeypatch.setattr(classes, "_FOLDS", 3)
    near, far, known = observed
    real = Copies(*(np.stack([a[:170], b[:170]], axis=1) for a, b in zip(near, far, strict=True)))
    drawn = Copies.stacked(appearances(at_each_depth(n, 12.0, 0.7)) for n in (0.7, 1.0, 3.0, 4.0))
    dwarfs = Copies.stacked(
        appearances([efigi.observe(name, each) for each in efigi.CONDITIONS]) for name in dwarf_spheroidals()[:9]
    )
    is_dwarf, known_here = np.array([True, True, False, False]), {name: values[:170] for name, values in known.items()}
    model = train(Lessons(real, real, drawn.of([0]), drawn, is_dwarf, drawn.of([]), dwarfs, np.array([0])), known_here)
    types, truth = model.predict(near[0][170:], near[1][170:]), known["T"][170:]
    assert np.sqrt(np.nanmean((types.t - truth) ** 2)) < 0.65 * truth.std()
    assert (typed := np.isfinite(types.t)).mean() > 0.8
    assert 0.5 < np.mean((np.abs(types.t - truth) < types.t_err)[typed]) < 0.85  # 68% of 80, to three sigma
    assert np.mean(types.classes.argmax(axis=1) == classes.class_of(truth)) > 0.45  # the commonest class has 28%
    assert model.parameters["class_means"].sum(axis=2) == pytest.approx(1, abs=1e-5)


@needs_data
def test_a_users_own_scale_is_learnt_near_and_holds_far(observed):
    near, far, known = observed
    own = 4 - 0.5 * known["T"]  # nothing like the shipped scale
    model = fit_hubble(near[0][:150], near[1][:150], own[:150])
    for features, flags in (near, far):
        types = model.predict(features[150:], flags[150:])
        assert np.sqrt(np.nanmean((types.t - own[150:]) ** 2)) < 0.55 * own.std()
        assert 0.54 < np.mean(np.abs(types.t - own[150:]) < types.t_err) < 0.82  # 68% of 100, to three sigma
    np.testing.assert_array_equal(model.predict(*near).prob_barred, shipped_model().predict(*near).prob_barred)


@needs_data
def test_labels_that_mean_nothing_give_wide_errors_and_no_certainty(observed):
    near, _, known = observed
    types = fit_hubble(*near, np.random.default_rng(0).permutation(known["T"])).predict(*near)
    assert np.nanmedian(types.t_err) > 0.8 * known["T"].std()
    assert np.nanmax(types.prob_late) < 0.95


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (np.tile([np.nan, 99.0, 3.0], 20), "Only 20 galaxies"),
        (np.full(60, 3.0), "at least two stages"),
        (np.arange(5.0), "5 stages for 60 galaxies"),
    ],
)
def test_labels_that_cannot_teach_are_refused(stages, message):
    features, flags = appearances([band(spiral()), band(elliptical())])
    with pytest.raises(InvalidInputError, match=message):
        fit_hubble(features.repeat(30, axis=0), flags.repeat(30), stages)
