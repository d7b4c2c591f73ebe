"""Galaxies with no arms or knots: depth may widen the error or take the type away, but not move it."""

import json

import numpy as np
import pytest

from benchmarks.hubble import smooth
from benchmarks.hubble.features import appearances
from benchmarks.validation.dwarfs import diffuse_galaxies
from morphology.hubble.flags import HubbleFlag
from morphology.hubble.model import HubbleModel, shipped_model
from morphology.hubble.smoothness import SCREEN
from tests.shared_data import needs_data


def types_by_depth(n, re_pix=24.0, q=0.6, model=None):
    return (model or shipped_model()).predict(*appearances(smooth.at_each_depth(n, re_pix, q, seed=7)))


@pytest.mark.parametrize("n", [1.6, 2.5, 4.0])
def test_a_steep_profile_is_early_at_every_depth_at_which_it_has_a_type(n):
    types = types_by_depth(n)
    assert np.isfinite(types.t[:2]).all()
    assert np.nanmax(types.t) < 0.5
    assert np.nanmax(types.t) - np.nanmin(types.t) < 1.5


@pytest.mark.parametrize("n", [0.6, 1.0])
def test_a_smooth_dwarf_is_never_a_late_type_and_the_flag_gives_the_number(n):
    types = types_by_depth(n)
    assert np.isnan(types.t).all()
    assert types[2].flags == HubbleFlag.TYPE_FEATURELESS
    assert f"Its smoothness is {types.smoothness[2]:.2f}" in types[2].flag_notes


def test_a_model_of_the_last_release_has_no_screen_and_still_gives_types():
    document = json.loads(json.dumps(shipped_model().to_json()))
    older = HubbleModel.from_json({name: values for name, values in document.items() if not name.startswith(SCREEN)})
    assert np.isfinite(types_by_depth(1.0, model=older).t[:4]).all()


@needs_data
def test_few_real_diffuse_galaxies_are_surely_late():
    types = shipped_model().predict(*appearances([band for bands in diffuse_galaxies().values() for band in bands]))
    doubted = types.flags == HubbleFlag.TYPE_MAYBE_DWARF.value
    assert np.mean(types.prob_late > 0.9) < 0.2
    assert doubted.any()
    assert (types.prob_late[doubted] > 0.5).all()
