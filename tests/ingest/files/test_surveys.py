"""The manual's command for each survey's real files."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from benchmarks.validation import your_psf
from benchmarks.validation.your_psf import against, field_galaxies, measured, with_width_alone
from tests.ingest.files.samples import command
from tests.shared_data import DATA, needs_data
from tests.support import rows

pytestmark = needs_data

MANUAL = Path(__file__).parents[3] / "docs/reference/images.md"


def test_each_surveys_folder_goes_to_types_and_magnitudes(catalog):
    commands = [shlex.split(line) for line in re.findall(r"`morphcat build (.*)`", MANUAL.read_text())]
    assert sorted(folder for folder, *_ in commands) == sorted(path.name for path in (DATA / "surveys").iterdir())
    # Each build measures all that the catalog holds, so the last can do that for the rest.
    for arguments in commands[:-1]:
        assert "0 rows refused" in command(catalog, "ingest", "files", *arguments, cwd=DATA / "surveys")
    command(catalog, "build", *commands[-1], "--workers", 1, cwd=DATA / "surveys")

    summary = rows(catalog, "SELECT name, rp_arcsec, petro_mag, hubble_type FROM galaxy_summary")
    found = {name: values for name, *values in summary}
    assert len(found) == 20
    assert found.pop("hsc") == [None] * 3  # the galaxy overflows its 54 pixels
    assert "NO_SKY" in rows(catalog, "SELECT why_null('hsc', 'rp_arcsec')")[0][0]
    assert rows(catalog, "SELECT name FROM galaxy_summary WHERE hubble_type = 'dSph'") == [("abell_2744_dwarf_galaxy",)]
    for name, (radius, magnitude, kind) in found.items():
        assert radius and kind and (magnitude is None) == name.endswith("_image"), name
    assert found["DES"][0] == pytest.approx(found["PS1"][0], rel=0.05)
    assert found["DES"][1] == pytest.approx(found["PS1"][1], abs=0.1)
    bands = dict(rows(catalog, "SELECT name, count(*) FROM current_morphometry GROUP BY name HAVING count(*) > 1"))
    assert bands == {"cube": 3, "cutout_59.1067_-30.4848": 3, "2114": 3, "8021": 3, "lens": 8, "hsc": 5}

    jwst = {band.band: band for band in catalog.images("8021").bands}
    assert [jwst[band].pixel_scale_arcsec for band in ("F115W", "F444W")] == pytest.approx([0.02, 0.04])
    assert np.array_equal(jwst["F444W"].psf, fits.getdata(DATA / "surveys/jwst/psf_F444W.fits"))
    assert np.array_equal(jwst["F200W"].sigma, fits.getdata(DATA / "surveys/jwst/8021_F200W_sigma.fits"))


def test_a_psf_from_stars_or_a_width_gives_the_fits_of_the_surveys_own(catalog):
    stars, surveys = zip(*field_galaxies(catalog), strict=True)
    assert your_psf.wings_of(stars[0].psf) == pytest.approx(your_psf.wings_of_catalog_stars("r"), abs=0.005)
    truths = [measured(band) for band in surveys]
    (radius, *_), (index, *_) = against(list(stars), truths).values()
    assert abs(radius) < 0.04 and abs(index) < 0.05
    (radius, _, radii_covered), (index, _, indices_covered) = against(
        list(map(with_width_alone, surveys)), truths
    ).values()
    assert abs(radius) < 0.06 and abs(index) < 0.1 and min(radii_covered, indices_covered) > 0.68
