"""The guide and the README, run as they are written. `make docs` checks the links."""

import re
import shlex
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest
from astropy.io import fits
from astropy.nddata import Cutout2D
from astropy.table import Table
from astropy.wcs import WCS

import morphcat
from benchmarks.stand_in import sky
from benchmarks.stand_in.server import StandIn
from catalog import Catalog
from tests.ingest.files.samples import command
from tests.reader import ROOT, Reader, assert_same_shape, blocks
from tests.shared_data import DATA
from tests.support import rows, value

START, *LATER = (f"docs/{page}" for page in re.findall(r"guide/\S+", (ROOT / "mkdocs.yml").read_text()))


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """One who has followed the first page, in a folder with modules that would shadow ours if they could."""
    folder = tmp_path_factory.mktemp("guide")
    (folder / "migrations").mkdir()
    for decoy in ("catalog.py", "migrations/__init__.py", "migrations/env.py"):
        (folder / decoy).write_text("raise SystemExit('a decoy was imported')")
    reader = Reader(folder, apart=["demo"])
    try:
        reader.follow(START)
        yield reader
    finally:
        for database in list(folder.rglob("database")):
            Catalog(database.parent).stop()


def lay_out_files(folder):
    """Real images, under the names that the guide uses."""
    shutil.copy(DATA / "surveys/des/DES_r.fits", folder / "stamp.fits")
    shutil.copytree(DATA / "surveys/panstarrs", folder / "stamps", copy_function=shutil.copyfile)
    (folder / "jwst").symlink_to(DATA / "surveys/jwst")
    field = DATA / "sdss/000094-1-0012"
    for band in "gr":
        image, header = fits.getdata(field / f"frame-{band}-000094-1-0012.fits.bz2", header=True)
        part = Cutout2D(image, (1000, 750), 800, wcs=WCS(header, fix=False))
        cards = part.wcs.to_header() + fits.Header({"BUNIT": "nanomaggy"})
        fits.writeto(folder / f"mosaic_{band}.fits", part.data, cards)
    found = Table(fits.getdata(field / "photoObj-000094-1-0012.fits"))
    x, y = part.wcs.world_to_pixel_values(found["RA"], found["DEC"])
    found = found[(found["OBJC_TYPE"] == 3) & (found["MODE"] == 2) & (abs(x - 400) < 350) & (abs(y - 400) < 350)]
    found[found["PETROMAG"][:, 2] > 19]["RA", "DEC"][:2].write(folder / "sources.csv")


def test_the_first_page_leaves_a_report_and_no_catalog_but_the_demos(reader):
    assert Path(re.search(r"^Report: (.*)", reader.said[START], re.MULTILINE)[1]).is_file()
    assert "morphcat build --sample kelly" in reader.said[START]
    assert (reader.folder / "galaxy.png").is_file() and (reader.folder / "summary.fits").is_file()
    assert not (reader.folder / "first-catalog" / "database").exists()


def test_the_demos_classes_follow_the_simulated_types(reader):
    demo = Catalog(reader.folder / "first-catalog" / "demo")
    assert rows(demo, "SELECT count(*), bool_and(simulated) FROM galaxy") == [(120, True)]
    right = """
        SELECT sum(majority) / sum(members) FROM (
            SELECT greatest(sum((label = 'spiral')::int), sum((label = 'elliptical')::int)), count(*)
            FROM galaxy_summary WHERE gmm_class IS NOT NULL GROUP BY gmm_class
        ) AS classes (majority, members)
    """
    # Calling every galaxy a spiral gets 62% right, give or take 4% in a sample of this size.
    assert value(demo, right) > 0.8


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
def test_the_later_pages_work_in_their_order(reader, legacy):
    assert {ROOT / page for page in (START, *LATER)} == set((ROOT / "docs/guide").iterdir())
    lay_out_files(reader.folder)
    legacy.galaxies.append(sky.efigi_galaxy(*legacy.names["NGC 3642"], legacy.add_efigi(1)["name"][0]))
    with StandIn():
        for page in LATER:
            reader.follow(page)

    restored = Catalog(reader.folder / "restored")
    typed = dict(rows(restored, "SELECT name, hubble_type FROM galaxy_summary"))
    assert all(typed[name] for name in ("my spiral", "PS1", "8021")) and "NGC 3642" not in typed


def test_the_readme_opens_with_look_and_goes_from_positions_to_fractions(catalog, legacy, tmp_path):
    _, looking, shown, counting = (text for *_, text in blocks("README.md"))
    looking, counting = (
        [shlex.split(line, comments=True)[1:] for line in each.splitlines()] for each in (looking, counting)
    )
    assert_same_shape(shown, command(catalog, *looking[0], cwd=tmp_path))
    assert (tmp_path / "galaxy.png").is_file() and not rows(catalog, "SELECT FROM galaxy")

    listed = legacy.add_efigi(6)
    listed["ra", "dec"].write(tmp_path / "positions.csv")
    _, shares = (command(catalog, *words, cwd=tmp_path) for words in counting)
    (early,) = (line.replace("|", " ").split() for line in shares.splitlines() if " early " in line)
    assert int(early[2]) == 6
    assert float(early[4]) <= (listed["t_type"] <= 0).mean() <= float(early[5])


def test_every_python_name_in_the_manual_is_behind_the_front_door():
    for page in (ROOT / "docs").rglob("*.md"):
        for name in re.findall(r"(?<![\w/.])morphcat\.(\w+)", page.read_text()):
            assert hasattr(morphcat, name), (page, name)


def test_every_other_import_path_in_the_manual_works():
    for page in (ROOT / "docs").rglob("*.md"):
        for path in re.findall(r"`((?:catalog|ingest|jobs|morphology)(?:\.\w+){2,})", page.read_text()):
            assert resolve_name(path), (page, path)
