import re

from benchmarks.large_catalog import fill
from catalog.runs import find_run
from jobs.api import fit_lda, write_report
from jobs.reporting.comparison import comparison_section
from jobs.reporting.gallery import Gallery
from tests.jobs.reporting.pages import panels, sections, words
from tests.support import rows

MOVED = "Galaxies that moved"


def moved_tiles(catalog, a, b):
    with catalog.engine.connect() as connection:
        runs = find_run(connection, a), find_run(connection, b)
        section = comparison_section(connection, Gallery(connection, catalog.cutouts), *runs)
    (gallery,) = (panel for panel in section.panels if panel.title == MOVED)
    return [tile for _, tiles in gallery.blocks[0].rows for tile in tiles]


def test_two_discriminants_take_the_place_of_the_current_one(catalog):
    fill(catalog, 200)
    fit_lda(catalog, splits=1)
    fit_lda(catalog, name="a", features="c1", splits=1)
    fit_lda(catalog, name="b/c", features="a3", splits=1)
    path = write_report(catalog, ["a", "b/c"])
    assert path.parent == catalog.home / "reports"
    found = sections(path)
    assert [title for title in found if "index" in title] == [f"Morphometric index: run {r}" for r in ("a", "b/c")]

    query = """
        SELECT name, a.class_name, b.class_name FROM classes a JOIN classes b USING (name)
        WHERE (a.run_name, b.run_name) = ('a', 'b/c') AND a.class_name <> b.class_name
    """
    moved, comparison = set(rows(catalog, query)), panels(found["Comparison: a and b/c"])
    shown = re.findall(r"(made-up-\d+) A: (\w+), p = \S+ B: (\w+)", words(comparison[MOVED]))
    assert len(shown) == min(len(moved), 24) > 0
    assert set(shown) <= moved
    assert f"; {len(moved)} of " in comparison["Classes"]


def test_mixtures_show_the_galaxies_that_sql_says_moved(sky):
    tiles = moved_tiles(sky, "gmm", "gmm-kelly")
    expected = rows(sky, "SELECT name FROM moved_galaxies('gmm', 'gmm-kelly', 24)")
    assert [(tile.lines[0],) for tile in tiles] == expected
    assert all(tile.source for tile in tiles)


def test_morphometry_runs_blame_the_quantity_whose_setting_changed(blobs):
    tiles = moved_tiles(blobs, "morphometry", "morphometry-2")
    assert {tile.lines[1] for tile in tiles} == {"Entropy H"}
    query = """
        SELECT name FROM galaxy JOIN morphometry USING (input_id)
        GROUP BY name ORDER BY max(entropy) - min(entropy) DESC
    """
    assert [(tile.lines[0],) for tile in tiles] == rows(blobs, query)


def test_shapelet_runs_are_ranked_by_the_change_in_their_coefficients(blobs):
    changes = [float(tile.lines[1].split()[-1]) for tile in moved_tiles(blobs, "shapelets", "shapelets-2")]
    assert changes == sorted(changes, reverse=True)
    assert changes[0] > changes[-1] > 0
