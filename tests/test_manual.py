"""The README, the tutorial and the notebook example, run as they are written, and the manual's links."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

import morphcat
from catalog import Catalog
from tests.ingest.files.samples import command
from tests.support import rows, value

ROOT = Path(__file__).resolve().parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The tutorial's folder, output and catalog. The folder has modules that would shadow ours if they could."""
    folder = tmp_path_factory.mktemp("tutorial")
    (folder / "migrations").mkdir()
    for decoy in ("catalog.py", "migrations/__init__.py", "migrations/env.py"):
        (folder / decoy).write_text("raise SystemExit('a decoy was imported')")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    demo = Catalog(folder / "first-catalog" / "demo")
    try:
        script = ["sh", "-e", "-c", "".join(blocks("tutorial.md", "sh"))]
        done = subprocess.run(script, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        yield folder, done.stdout, demo
    finally:
        demo.stop()


def test_the_tutorial_works_as_written(followed):
    folder, said, _ = followed
    assert Path(re.search(r"^Report: (.*)", said, re.MULTILINE)[1]).is_file()
    assert "morphcat build --sample kelly" in said
    assert (folder / "galaxy.png").is_file()
    assert (folder / "summary.fits").is_file()
    assert not (folder / "first-catalog" / "database").exists()


def test_the_demos_classes_follow_the_simulated_types(followed):
    *_, demo = followed
    assert rows(demo, "SELECT count(*), bool_and(simulated) FROM galaxy") == [(300, True)]
    right = """
        SELECT sum(majority) / sum(members) FROM (
            SELECT greatest(sum((label = 'spiral')::int), sum((label = 'elliptical')::int)), count(*)
            FROM galaxy_summary WHERE gmm_class IS NOT NULL GROUP BY gmm_class
        ) AS classes (majority, members)
    """
    # Calling every galaxy a spiral gets 62% right, give or take 3% in a sample of this size.
    assert value(demo, right) > 0.8


def test_the_notebook_example_works_as_written(followed):
    folder, _, demo = followed
    (example,) = blocks("python-and-sql.md", "python")
    checks = "assert drawn.shape == pixels['r'].shape and table['sersic_re_arcsec'].unit == 'arcsec'"
    subprocess.run([sys.executable, "-P", "-c", example + checks], cwd=folder, env=demo.environment(), check=True)
    assert value(demo, "SELECT kind FROM run WHERE name = 'r-only'") == "gmm"


def test_the_readme_opens_with_look_and_goes_from_positions_to_fractions(catalog, legacy, tmp_path):
    looking, counting = (
        [shlex.split(line, comments=True)[1:] for line in block.splitlines()]
        for block in blocks("../README.md", "sh")[:2]
    )
    assert looking[0][0] == "look"
    said, shown = command(catalog, *looking[0], cwd=tmp_path), blocks("../README.md", "text")[0]
    assert re.sub(r"\d+", "", said) == re.sub(r"\d+", "", shown)
    assert (tmp_path / "galaxy.png").is_file() and not rows(catalog, "SELECT FROM galaxy")

    listed = legacy.add_efigi(6)
    listed["ra", "dec"].write(tmp_path / "positions.csv")
    _, shares = (command(catalog, *words, cwd=tmp_path) for words in counting)
    (early,) = (line.replace("|", " ").split() for line in shares.splitlines() if " early " in line)
    assert int(early[2]) == 6
    assert float(early[4]) <= (listed["t_type"] <= 0).mean() <= float(early[5])


def test_every_link_leads_to_a_page_and_heading():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.is_file(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, (page, target, anchor)


def test_every_python_name_in_the_manual_is_behind_the_front_door():
    for page in (ROOT / "docs").rglob("*.md"):
        for name in re.findall(r"(?<![\w/.])morphcat\.(\w+)", page.read_text()):
            assert hasattr(morphcat, name), (page, name)


def test_every_other_import_path_in_the_manual_works():
    for page in (ROOT / "docs").rglob("*.md"):
        for path in re.findall(r"`((?:catalog|ingest|jobs|morphology)(?:\.\w+){2,})", page.read_text()):
            assert resolve_name(path), (page, path)
