import json

import numpy as np
import pytest

from benchmarks.hubble import transfer
from benchmarks.hubble.features import appearances
from benchmarks.validation.disc_scenes import Disc
from benchmarks.validation.morphometry_scenes import PSF, blurred, moffat, noisy, sersic_light, spiral_light
from morphology.errors import InvalidInputError
from morphology.hubble import settings as appearance
from morphology.hubble.classify import hubble_type
from morphology.hubble.flags import HubbleFlag
from morphology.hubble.model import HubbleModel, shipped_model, type_names
from morphology.hubble.result import FEATURE_COUNT, PROBABILITIES
from morphology.hubble.stored import fitted
from morphology.morphometry import settings as morphometry
from morphology.preparation import settings as preparation
from morphology.preparation.flags import MorphFlag
from tests.morphology.hubble.scenes import band, elliptical, seen, spiral
from tests.shared_data import needs_data

Y, X = np.indices((161, 161)) - 80.0


def type_of(image):
    return hubble_type(image, PSF, pixel_scale=0.396)


def test_the_shipped_numbers_are_as_new_as_the_algorithms_that_they_read():
    current = [each.ALGORITHM_VERSION for each in (preparation, appearance, morphometry)]
    advice = "Retrain them: make hubble-model"
    assert fitted("types")["versions"].tolist() == current[:2], advice
    assert fitted("standard")["versions"].tolist() == current, advice


@pytest.mark.parametrize("seed", range(3))
def test_a_spheroid_is_early_and_a_knotty_spiral_late(seed):
    early, late = type_of(elliptical(seed)), type_of(spiral(seed))
    assert early.name in ("E", "E-S0")
    assert early.prob_late < 0.05
    assert 2 < late.t < 8
    assert late.prob_late > 0.9
    assert early.flags == late.flags == 0
    assert early.prob_elliptical > 0.5
    assert late.prob_sa_sb + late.prob_sbc_scd + late.prob_sd_im == pytest.approx(late.prob_late, abs=0.05)
    assert sum(getattr(late, name) for name in PROBABILITIES) == pytest.approx(1)


def test_a_bar_and_an_edge_on_disc_are_seen():
    plain, barred = (
        type_of(noisy(700 * Disc(q=0.8, bar_angle_rad=1.0, **bar).light(), 0))
        for bar in ({}, {"bar_share": 0.18, "bar_length_pix": 22.0})
    )
    thin = type_of(noisy(blurred(300 * sersic_light(161, 1.0, 20.0, 0.12, 0.6)), 0))
    assert plain.prob_barred < 0.2 < 0.5 < barred.prob_barred
    assert plain.prob_edge_on < 0.05 < 0.5 < thin.prob_edge_on


def test_a_galaxy_keeps_its_type_from_a_space_telescope_to_a_shallow_survey():
    light = 9000 * spiral_light(np.random.default_rng(4), 480, 48.0, 0.8)
    images = [seen(light, *conditions) for conditions in ((1, 2.0, 0.002), (3, 3.3, 0.01), (6, 3.0, 0.03))]
    types = shipped_model().predict(*appearances(images))
    assert np.ptp(types.t) < types.t_err.min()
    assert not types.flags.any()


def test_noise_widens_the_error_and_then_withholds_the_type():
    bright, faint, lost = (type_of(spiral(0, flux)) for flux in (600, 80, 0))
    assert faint.t_err > bright.t_err
    assert faint.t == pytest.approx(bright.t, abs=0.75)
    assert (lost.name, lost.flags) == (None, HubbleFlag.TYPE_TOO_POOR)
    assert np.isnan([lost.t, lost.t_err, lost.prob_late, lost.prob_barred, lost.prob_sd_im]).all()


@pytest.mark.parametrize("flux", [30, 3000])
def test_a_star_has_no_type(flux):
    star = type_of(noisy(flux * moffat((81, 81), 40.2, 39.7), 0))
    assert (star.name, star.flags) == (None, HubbleFlag.TYPE_STAR)


@pytest.mark.parametrize(
    "light",
    [
        pytest.param(np.maximum(abs(X), abs(Y)) < 20, id="square"),
        pytest.param(np.hypot(X, Y) < 22, id="flat disc"),
        pytest.param((np.minimum(abs(X), abs(Y)) < 2) * np.exp(-np.hypot(X, Y) / 15), id="spikes"),
    ],
)
def test_what_is_no_galaxy_is_flagged(light):
    assert type_of(noisy(blurred(2.0 * light), 0)).flags


def test_a_galaxy_cut_by_the_edge_is_typed_from_the_rest_until_too_little_is_left():
    whole = spiral(1)
    cut, halved = (np.where(np.broadcast_to(Y, whole.shape) > row, np.nan, whole) for row in (20, 2))
    assert type_of(cut).flags == HubbleFlag.TYPE_PARTIAL
    assert type_of(cut).t == pytest.approx(type_of(whole).t, abs=type_of(whole).t_err)
    assert type_of(halved).flags == HubbleFlag.TYPE_OBSCURED


def test_a_blended_galaxy_keeps_its_type_with_a_flag_and_a_wider_error():
    features, _ = appearances([band(spiral())] * 2)
    types = shipped_model().predict(features, [0, MorphFlag.BLENDED])
    assert types.flags.tolist() == [0, HubbleFlag.TYPE_PARTIAL]
    assert types.t_err[1] > 1.5 * types.t_err[0]
    assert 0.5 < types.prob_late[1] < types.prob_late[0]


def test_words_follow_de_vaucouleurs_stages():
    stages = np.array([-6, -3.6, -3, -2, -0.6, 0.5, 0.51, 3, 4.4, 7, 10, np.nan])
    words = ["E", "E", "E-S0", "S0", "S0", "S0/a", "Sa", "Sb", "Sbc", "Sd", "Im", None]
    assert type_names(stages).tolist() == words


def test_each_row_is_typed_alone_and_a_broken_one_is_withheld():
    features, flags = appearances([band(spiral()), band(elliptical())])
    many = np.tile(features, (1500, 1))
    many[7, 100], many[8] = np.inf, np.nan
    types, alone = shipped_model().predict(many, np.zeros(3000, int)), shipped_model().predict(features, flags)
    np.testing.assert_allclose(types.t[-2:], alone.t, atol=1e-4)
    assert np.flatnonzero(np.isnan(types.t)).tolist() == np.flatnonzero(types.flags).tolist() == [7, 8]
    assert shipped_model().predict(np.empty((0, FEATURE_COUNT)), []).t.size == 0
    with pytest.raises(InvalidInputError, match=f"row of {FEATURE_COUNT} features"):
        shipped_model().predict(features[:, :-1], flags)


def test_a_model_survives_json_and_a_damaged_one_is_refused():
    document = json.loads(json.dumps(shipped_model().to_json()))
    assert HubbleModel.from_json(document).digest == shipped_model().digest
    for damage in ({"first": document["first"][1:]}, {"stage": "text"}, {"late_slope": [float("nan")]}, {"odds": None}):
        with pytest.raises(InvalidInputError, match=next(iter(damage))):
            HubbleModel.from_json(document | damage)


@needs_data
def test_real_stamps_are_on_galaxy_zoos_side():
    right, labelled = transfer.stamps_right()
    assert labelled == 41
    assert right >= 37


@needs_data
def test_real_spirals_are_late_and_their_bars_are_found():
    scores = transfer.spiral_scores()
    assert scores["late"] >= 0.93
    assert scores["bar_auc"] >= 0.8


@needs_data
def test_two_surveys_agree():
    stages, indices = transfer.two_surveys()
    assert np.sqrt(np.mean(np.diff(stages, axis=0) ** 2)) <= 1.3
    assert np.abs(np.diff(np.median(indices, axis=1), axis=0)).max() <= 0.06
