"""The manual's science queries, run from its page. Each expected trend is one that the simulation puts in."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

from ingest.simulated import simulate_galaxy
from morphology.shapelets.coefficients import energy
from tests.support import rows, value

PAGE = (Path(__file__).parents[3] / "docs/reference/queries.md").read_text(encoding="utf-8")
QUERIES = dict(re.findall(r"^## (.+?)\n.*?```sql\n(.*?)```", PAGE, re.S | re.M))


@pytest.fixture(scope="module")
def answers(sky):
    return {title: sky.query(query) for title, query in QUERIES.items()}


def truths(names):
    return [simulate_galaxy(0, int(name[6:11])).truth for name in names]


def test_every_query_returns_rows(answers):
    assert len(answers) == PAGE.count("```sql") >= 10
    assert [title for title, answer in answers.items() if not len(answer)] == []


def test_sizes_are_the_true_ones_and_rise_with_mass(sky, answers):
    size = {(row["lda_class"], row["log_mass"]): row["re_kpc"] for row in answers["Mass-size relation"]}
    members = "SELECT name FROM galaxy_summary WHERE lda_class = %s AND abs(log_mass - %s) < 0.25"
    for (kind, log_mass), re_kpc in size.items():
        true = [truth.radius_kpc for truth in truths(name for (name,) in rows(sky, members, kind, log_mass))]
        assert re_kpc == pytest.approx(np.median(true), rel=0.25)  # one Sersic law only approximates a bulge and disc
    # The early types' own rise is hidden in so few, since the discriminant calls the smallest of them late.
    assert size["late", 10.25] < size["late", 10.75]
    assert size["early", 10.75] < size["late", 10.75]
    answer = answers["Mass-size relation"]
    assert 1 < np.median(answer["rest_re_kpc"] / answer["re_kpc"]) < 1.1  # 0.5 micron is bluer than r, and so larger
    assert list(answer["rest_n"] > 2.5) == list(answer["lda_class"] == "early")


def test_passive_spirals_are_discs_that_form_no_stars(answers):
    found = truths(answers["Passive spirals"]["name"])
    assert not any(truth.star_forming for truth in found)
    assert np.mean([truth.disc is not None for truth in found]) > 0.5
    assert any(truth.off_colour for truth in found)


def test_blue_early_types_form_stars_and_include_the_blue_spheroids(answers):
    found = truths(answers["Blue early types"]["name"])
    assert all(truth.star_forming for truth in found)
    assert any(truth.early for truth in found)


def test_quenching_rises_with_sersic_index(answers):
    low, *_, high = answers["Quenched fraction against Sérsic index"]
    assert high["quenched"] - low["quenched"] > 2 * np.hypot(high["error"], low["error"])


def test_a_sky_without_mergers_has_few_candidates(answers):
    answer = answers["Mergers against AGN"]
    assert answer["galaxies"][answer["merger_candidate"]].sum() < 0.05 * answer["galaxies"].sum()
    assert 0 < answer["agn"][0] < answer["agn_or_composite"][0] < 0.5


def test_the_merger_search_counts_its_signs_and_finds_the_lumpy_discs(answers):
    answer = answers["Merger search"]
    limits = {"gini_m20_merger": 0, "cas_a": 0.35, "shape_asymmetry": 0.3, "intensity": 0.3}
    signs = sum(np.ma.filled(answer[name] > limit, False).astype(int) for name, limit in limits.items())
    assert list(answer["signs"]) == list(signs) == sorted(signs, reverse=True)
    stages = np.array([truth.t_type for truth in truths(answer["name"])])
    assert np.mean(stages > 2) >= 0.7
    assert (stages[answer["cas_a"] > 0.05] >= 2).all()


def test_bulge_masses_follow_the_true_bulges_with_their_bars(answers):
    answer = answers["Bulge mass"]
    pairs = [(row, truth) for row, truth in zip(answer, truths(answer["name"]), strict=True) if truth.disc]
    found = [10 ** (row["log_bulge_mass"] - row["log_mass"]) for row, _ in pairs]
    assert len(pairs) >= 20
    central = [truth.spheroid.share + truth.disc.share * getattr(truth.pattern, "bar_share", 0) for _, truth in pairs]
    assert spearmanr(found, central).statistic > 0.7
    assert np.median(answer["bulge_redder_by"]) > 0
    assert np.median(found) > np.median([row["bulge_to_total"] for row, _ in pairs])


def test_the_bar_fraction_is_that_of_the_same_discs_in_truth(sky, answers):
    answer, query = answers["Bar fraction"], QUERIES["Bar fraction"]
    discs = sky.query("SELECT name, prob_barred " + query[query.index("FROM") : query.index("GROUP BY")])
    true = np.array([truth.pattern is not None and truth.pattern.bar_share > 0 for truth in truths(discs["name"])])
    assert answer["discs"].sum() == len(discs) >= 15
    barred, strongly = (np.average(answer[name], weights=answer["discs"]) for name in ("barred", "strongly_barred"))
    assert barred == pytest.approx(true.mean(), abs=0.2)  # two sigma
    assert strongly == pytest.approx(np.mean(discs["prob_barred"]), rel=1e-5)
    assert discs["prob_barred"][true].mean() > 2 * discs["prob_barred"][~true].mean()


def test_galaxies_shrink_towards_the_red(answers):
    g, r, i = answers["Size against wavelength"]["re_over_r"]
    assert g > r == 1 > i


def test_centres_and_bulges_are_redder_and_late_types_bluer(answers):
    early, *_, late = answer = answers["Colour gradients by type"]
    assert (answer["gradient"] < 0).all()
    assert early["g_r"] > late["g_r"] + 0.1
    assert late["bulge_redder_by"] > early["bulge_redder_by"] > 0


def test_early_classes_have_the_larger_break(answers):
    answer = answers["Classes against D4000"]
    early, late = (answer[answer["broad_type"] == kind] for kind in ("early", "late"))
    assert np.average(early["median"], weights=early["galaxies"]) > np.average(late["median"], weights=late["galaxies"])


def test_the_cross_table_is_that_of_compare_classes(sky, answers):
    cells = {tuple(row)[:3] for row in answers["Classes across two runs"]}
    assert cells == set(rows(sky, "SELECT class_a, class_b, galaxies FROM compare_classes('gmm', 'gmm-kelly')"))


def test_accuracy_adds_up_to_the_confusion_matrix_and_beats_guessing_at_every_resolution(sky, answers):
    answer = answers["Accuracy against resolution"]
    right = value(sky, "SELECT sum(galaxies) FROM lda_confusion WHERE visual_type = class_name")
    assert (answer["accuracy"] * answer["galaxies"]).sum() == pytest.approx(right)
    assert answer["accuracy"].min() > 0.7  # of about 40 guesses, 0.5 +- 0.08 would be right


def test_ellipticals_and_late_spirals_lie_at_opposite_ends(answers):
    elliptical, *_, spiral = answers["Structure along the Hubble sequence"]
    assert elliptical["c1"] > spiral["c1"]
    assert elliptical["sersic_n"] > 2.5 > spiral["sersic_n"]
    assert elliptical["sigma_psi"] < spiral["sigma_psi"]
    assert elliptical["m_index"] < 0 < spiral["m_index"]


def test_the_faber_jackson_slope_is_the_simulations(answers):
    # It draws a slope of 0.28. About 35 galaxies with 0.08 dex of scatter over 0.35 dex of mass give +-0.04.
    assert answers["Faber-Jackson relation"]["slope"][0] == pytest.approx(0.28, abs=0.12)


def test_the_nearest_galaxies_are_those_that_numpy_finds(sky, answers):
    stored = rows(sky, "SELECT name, coefficients FROM current_shapelets WHERE band = 'r' AND usable(flags)")
    units = {name: np.array(vector) / np.sqrt(energy(np.array(vector))) for name, vector in stored}
    distances = {name: np.linalg.norm(unit - units["sim-0-00046"]) for name, unit in units.items()}
    nearest, answer = sorted(distances, key=distances.get)[1:6], answers["Galaxies like this one"]
    assert list(answer["name"]) == nearest
    assert list(answer["distance"]) == pytest.approx([distances[name] for name in nearest], rel=1e-4)
