"""Tables, folders, names and reruns."""

import shutil

import numpy as np
import pytest
from astropy.table import Table

from ingest.files.images import ingest_files
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import DEC, RA, blob, command, save, stored_bands, table, wcs_cards
from tests.support import morphcat, rows, value

KNOWN = {"psf_fwhm": 1.2, "pixel_scale": 0.4}


def test_each_bad_row_is_refused_by_its_cause_and_the_rest_go_in(catalog, tmp_path):
    save(tmp_path / "good.fits", blob(), **wcs_cards())
    save(tmp_path / "bare.fits", blob())
    save(tmp_path / "cube.fits", np.stack([blob()] * 3))
    save(tmp_path / "flat.fits", np.zeros((0, 41), np.float32))
    save(tmp_path / "blank.fits", np.full((41, 41), np.nan), **wcs_cards())
    save(tmp_path / "small.fits", np.ones((40, 41), np.float32))
    save(tmp_path / "ones.fits", np.ones((41, 41), np.uint8))
    save(tmp_path / "biased.fits", 1000 + blob(peak=3e4, sigma=1.5))
    save(tmp_path / "fine.fits", blob(), OVERSAMP=400)
    save(tmp_path / "torn.fits", blob(), **wcs_cards() | {"CDELT1": 0.0})
    (tmp_path / "short.fits").write_bytes((tmp_path / "good.fits").read_bytes()[:4000])
    (tmp_path / "picture.png").write_bytes(b"\x89PNG....")
    causes = {
        "1.23765E+18,good.fits,,1.2,,,,,": "lost its last digits",
        f"off,good.fits,,1.2,,,,{RA},{DEC + 0.1}": "off the 41 x 41 image",
        f"behind,good.fits,,1.2,,,,{RA + 180},{-DEC}": "off the 41 x 41 image",
        f"half,good.fits,,1.2,,,,{RA},": "no declination",
        f"torn,torn.fits,,1.2,,,0.4,{RA},{DEC}": "WCS of",
        "flat,flat.fits,,1.2,,,0.4,,": "length zero",
        "cube,cube.fits,,1.2,,,0.4,,": "is a cube (41 x 41 x 3)",
        "sigma,good.fits,,1.2,small.fits,,,,": "is 41 x 40 pixels, but the image is 41 x 41",
        "self,good.fits,,1.2,good.fits,,,,": "the image itself",
        "masked,good.fits,,1.2,,ones.fits,,,": "covers every pixel",
        "no psf,good.fits,,,,,,,": "no PSF",
        "biased,good.fits,biased.fits,,,,,,": "pedestal",
        "fine,good.fits,fine.fits,,,,,,": "400 times finer",
        "no scale,bare.fits,,1.2,,,,,": "no usable WCS or pixel scale",
        "degrees,bare.fits,,1.2,,,0.00011,,": "pixel_scale must be from",
        "other scale,good.fits,,1.2,,,0.2,,": "the WCS gives 0.4",
        "word,good.fits,,about 1.2,,,,,": "not a number",
        "blank,blank.fits,,1.2,,,,,": "is blank",
        "absent,absent.fits,,1.2,,,,,": "no file",
        "short,short.fits,,1.2,,,,,": "cut short",
        "picture,picture.png,,1.2,,,,,": "not a FITS file",
        "hdu,good.fits[3],,1.2,,,,,": "no 2-D image in HDU 3",
        "nothing,,,1.2,,,,,": "names no image",
        "ragged,good.fits,,1,2,,,,,": "10 cells under 9 headings",
        "good,bare.fits,,1.2,,,0.4,,": "already given by line 2",
    }
    path = table(tmp_path, "name,image,psf,psf_fwhm,sigma,mask,pixel_scale,ra,dec", "good,good.fits,,1.2,,,,,", *causes)
    outcome = ingest_files(catalog, path)

    assert rows(catalog, "SELECT name FROM galaxy") == [("good",)]
    by_line = {int(item.split()[1]): reason for item, reason in outcome.refused.items()}
    assert sorted(by_line) == list(range(3, 3 + len(causes)))
    for line, cause in enumerate(causes.values(), start=3):
        assert cause in by_line[line]
    assert dict(rows(catalog, "SELECT item, reason FROM ingest_failure")) == outcome.refused


def test_a_rerun_adds_only_what_changed_and_forgets_mended_rows(catalog, tmp_path):
    for name in "abc":
        save(tmp_path / f"{name}.fits", blob())
    path = table(tmp_path, "image,redshift", "a.fits,0.03", "b.fits,0.03", "c.fits,0.03", "d.fits,0.03")
    assert ingest_files(catalog, path, **KNOWN).added == 3
    assert ingest_files(catalog, path, **KNOWN).unchanged == value(catalog, "SELECT count(*) FROM input") == 3

    save(tmp_path / "a.fits", blob(seed=1))
    save(tmp_path / "d.fits", blob())
    path.write_text(path.read_text().replace("b.fits,0.03", "b.fits,0.04"))
    outcome = ingest_files(catalog, path, **KNOWN)
    assert (outcome.added, outcome.changed, outcome.unchanged) == (1, 2, 1)
    assert value(catalog, "SELECT count(*) FROM input") == 6
    assert value(catalog, "SELECT count(*) FROM ingest_failure") == 0


def test_a_cell_outranks_an_option_which_outranks_the_header(catalog, tmp_path):
    path = str(save(tmp_path / "a.fits", blob(), PIXSCALE=0.5, FILTER="SDSS-i", BUNIT="nanomaggy"))
    psf = save(tmp_path / "psf.fits", blob((9, 9), sigma=1.5))
    cells = Table({"name": ["own", "blank"], "image": [path] * 2, "pixel_scale": [0.3, np.nan], "psf_fwhm": [1, None]})
    ingest_files(catalog, cells, pixel_scale=0.4, psf=psf)
    ingest_files(catalog, path, psf_fwhm=1.2)
    query = "SELECT name, band, pixel_scale_arcsec, zeropoint_mag, psf_origin FROM galaxy JOIN input USING (input_id)"
    assert rows(catalog, f"{query} JOIN cutout USING (checksum) ORDER BY name") == [
        ("a", "i", 0.5, 22.5, "Typical wings, FWHM 1.2 arcsec"),
        ("blank", "i", 0.4, 22.5, str(psf)),
        ("own", "i", 0.3, 22.5, "Typical wings, FWHM 1 arcsec"),
    ]


def test_a_folder_pairs_bands_and_companions_by_name(catalog, tmp_path):
    for name in ("m1_g.fits", "m1_r.fits.gz", "psf_m1_g.fits", "m2/image.fit", "m2/psf.fit", "m1_r_model.fits"):
        save(tmp_path / name, blob((11, 11) if "psf" in name else (41, 41)))
    save(tmp_path / "m1_r_sigma.fits", np.full((41, 41), 2.0))
    save(tmp_path / "m2/mask.fit", np.eye(41, dtype=np.uint8))
    (tmp_path / "._m1_g.fits").write_text("left by macOS")
    outcome = ingest_files(catalog, tmp_path, **KNOWN)

    assert (sorted(outcome.galaxy_ids), outcome.refused) == (["m1", "m2"], {})
    m1, m2 = stored_bands(catalog, "m1"), stored_bands(catalog, "m2")["r"]
    assert (list(m1), m1["g"].psf.shape, m1["g"].sigma, m1["r"].sigma.min()) == (["g", "r"], (11, 11), None, 2)
    assert (m2.psf.shape, m2.mask.sum()) == ((11, 11), 41)


def test_a_file_named_after_an_sdss_id_has_that_id(catalog, tmp_path):
    ingest_files(catalog, save(tmp_path / "587727178986356823_r.fits", blob()), **KNOWN)
    assert rows(catalog, "SELECT objid, dr7_objid FROM galaxy") == [(None, 587727178986356823)]


def test_a_file_does_not_displace_another_of_the_same_name_unasked(catalog, tmp_path):
    first, second = save(tmp_path / "a/1.fits", blob()), save(tmp_path / "b/1.fits", blob(seed=1))
    ingest_files(catalog, first, **KNOWN)
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    assert ingest_files(catalog, tmp_path / "copy", **KNOWN).unchanged == 1
    with pytest.raises(InvalidInputError, match="came from another file"):
        ingest_files(catalog, second, **KNOWN)
    assert ingest_files(catalog, second, replace=True, **KNOWN).changed == 1


def test_rows_of_one_name_must_agree(catalog, tmp_path):
    save(tmp_path / "a.fits", blob())
    lines = ("a,a.fits,r,10,5,", "a,a.fits,r,10,5,", "a,a.fits,g,,,0.03", "a,a.fits,i,11,5,", "a,a.fits,z,10,5,0.05")
    outcome = ingest_files(catalog, table(tmp_path, "name,image,band,ra,dec,z", *lines), **KNOWN)
    assert list(stored_bands(catalog, "a")) == ["g", "r"]
    assert rows(catalog, "SELECT ra, redshift FROM galaxy") == [(10, 0.03)]
    assert "another position" in outcome.refused["line 5"]
    assert "another redshift" in outcome.refused["line 6"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"psf_fwhm": -1}, "--psf-fwhm must be from"),
        ({"pixel_scale": float("nan")}, "--pixel-scale must be from"),
        ({"psf": "absent.fits"}, "--psf: there is no file"),
        ({"columns": {"picture": "x"}}, "NAME is one of"),
        ({"columns": {"image": "y"}}, "has no column 'y'"),
        ({}, "no column for the images' paths. Its columns are 'name', 'x'"),
    ],
)
def test_a_fault_of_the_whole_job_is_one_error(catalog, tmp_path, options, message):
    with pytest.raises(InvalidInputError, match=message):
        ingest_files(catalog, table(tmp_path, "name,x", "a,a.fits"), **options)


def test_the_commands_print_one_line_and_fail_only_if_nothing_is_usable(catalog, tmp_path):
    save(tmp_path / "a.fits", blob(), **wcs_cards())
    path = table(tmp_path, "name,picture,code,d4000", "a,a.fits,0,1.5", "b,b.fits,1,1.2")
    assert "no PSF" in morphcat(catalog, "ingest", "files", path, "--column", "image=picture", status=1).stderr
    done = morphcat(catalog, "ingest", "files", path, "--column", "image=picture", "--psf-fwhm", 1.2)
    assert done.stdout == "1 galaxy: 1 added, 0 changed, 0 unchanged; 1 row refused\n"
    assert "Refused line 3 (b): There is no file" in done.stderr

    said = command(catalog, "ingest", "labels", path, "--source", "me", "--column", "label=code", "--map", "0=E")
    assert said == "me: 1 of 2 rows matched 1 galaxy (1 by name), 1 new or changed; 1 unmatched, 0 refused\n"
    command(catalog, "ingest", "spectra", path, "--source", "me")
    assert rows(catalog, "SELECT label, d4000 FROM galaxy_summary") == [("elliptical", 1.5)]


def test_a_stored_file_keeps_its_galaxy_whatever_it_would_now_be_named(catalog, tmp_path):
    """The first release named these after the whole file or the position, and stored asinh pixels as band r."""
    stack = {"BSOFTEN": 1.0, "BOFFSET": 0.0, "HIERARCH FPA.FILTER": "g.00000"}
    files = {"M51_F814W": (blob(), {}), "M52_y": (blob(seed=1), {}), "stack": (np.arcsinh(blob(seed=2)), stack)}
    for stem, (pixels, _) in files.items():
        save(tmp_path / f"{stem}.fits", pixels, **wcs_cards())
    as_released = ["M51_F814W,M51_F814W.fits,r", "J150.00000+30.00000,M52_y.fits,r", "stack,stack.fits,r"]
    before = ingest_files(catalog, table(tmp_path, "name,image,band", *as_released), psf_fwhm=1.2).galaxy_ids

    save(tmp_path / "stack.fits", files["stack"][0], **wcs_cards(), **stack)
    nightly = table(tmp_path, "image,ra,dec", "M51_F814W.fits,,", "M52_y.fits,150,30", "stack.fits,,")
    assert ingest_files(catalog, nightly, psf_fwhm=1.2).galaxy_ids == before
    assert [list(stored_bands(catalog, name)) for name in before] == [["F814W"], ["y"], ["g"]]
