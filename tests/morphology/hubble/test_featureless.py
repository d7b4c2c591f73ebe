"""Galaxies with no arms or knots: depth may widen the error or take the type away, but not move it."""

import json

import numpy as np
import pytest

from benchmarks.hubble import smooth
from benchmarks.hubble.features import appearances
from benchmarks.validation.dwarfs import diffuse_galaxies
from morphology.hubble.classes import OF_CLASSES
from morphology.hubble.flags import HubbleFlag
from morphology.hubble.model import HubbleModel, shipped_model
from tests.shared_data import needs_data


def types_by_depth(n, re_pix=24.0, q=0.6, model=None):
    return (model or shipped_model()).predict(*appearances(smooth.at_each_depth(n, re_pix, q, seed=7)))


@pytest.mark.parametrize("n", [2.5, 4.0])
def test_a_steep_profile_is_early_at_every_depth_at_which_it_has_a_type(n):
    types = types_by_depth(n)
    assert np.isfinite(types.t[:2]).all()
    assert np.nanmax(types.t) < 0.5
    assert np.nanmax(types.t) - np.nanmin(types.t) < 1.5


@pytest.mark.parametrize("n", [0.6, 1.0])
def test_a_smooth_dwarf_is_never_a_late_type_and_is_dsph_where_that_can_be_seen(n):
    types = types_by_depth(n)
    assert np.isnan(types.t).all()
    assert np.isnan(types.prob_late).all()
    assert list(types.names[:5]) == ["dSph"] * 5
    assert not types.flags[:5].any()


def test_a_stage_that_is_withheld_leaves_the_classes():
    types = types_by_depth(1.0, 10.0)
    featureless = types.flags & HubbleFlag.TYPE_FEATURELESS.value != 0
    assert featureless.any()
    assert np.isnan(types.t[featureless]).all()
    assert types.classes[featureless].sum(axis=1) == pytest.approx(1)


def test_being_drawn_does_not_make_a_dwarf():
    for images in (smooth.at_each_depth(1.0, 24.0, 0.6, has_arms=True), smooth.at_each_depth(4.0, 24.0, 0.6)):
        assert (shipped_model().predict(*appearances(images[:6])).classes[:, -1] < 0.05).all()


def test_a_model_of_the_last_release_has_no_classes_and_still_gives_stages():
    document = json.loads(json.dumps(shipped_model().to_json()))
    older = HubbleModel.from_json(
        {name: values for name, values in document.items() if not name.startswith(OF_CLASSES)}
    )
    assert np.isfinite(types_by_depth(1.0, model=older).t[:4]).all()


@needs_data
def test_few_real_diffuse_galaxies_are_surely_late():
    types = shipped_model().predict(*appearances([band for bands in diffuse_galaxies().values() for band in bands]))
    assert np.mean(types.prob_late > 0.9) < 0.2
