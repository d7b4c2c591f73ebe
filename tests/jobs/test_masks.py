"""A user overrules a mask in both directions, and the repair is a new input that later ingests keep."""

from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from benchmarks.validation.morphometry_scenes import PSF, blurred, moffat, noisy, sersic_light
from catalog.galaxies import GalaxyRecord
from ingest.store import NewGalaxy, store_galaxies
from jobs.correcting import remove_band
from jobs.masks import export_maps, preview_mask, repair_mask
from morphology import BandImage
from morphology.errors import InvalidInputError, MorphcatError
from tests.support import morphcat, value

STAR, STAR_FLUX, PATCH = (78, 66, 14), 80.0, (45, 60, 4)
DS9_HEADER = '# Region file format: DS9 version 4.1\r\nglobal color=green font="helvetica 10" include=1\r\n'
DISC = 1000 * blurred(sersic_light(121, 1.0, 10.0))
BAND = BandImage(
    image=noisy(DISC + STAR_FLUX * moffat(DISC.shape, *STAR[:2]), 0).astype(np.float32),
    psf=PSF,
    pixel_scale_arcsec=0.4,
    x_pix=60.0,
    y_pix=60.0,
    to_sky=np.diag([-0.4, 0.4]),
    radec_deg=(150.0, 2.0),
)
MIRRORED = replace(BAND, band="g", image=BAND.image[:, ::-1].copy(), to_sky=np.diag([0.4, 0.4]))


def ingest(catalog, *bands):
    return store_galaxies(catalog, [NewGalaxy(record=GalaxyRecord(name="disc"), bands=bands)], "test")


@pytest.fixture
def held(catalog):
    ingest(catalog, BAND, MIRRORED)
    return catalog


def inputs(catalog):
    return value(catalog, "SELECT count(*) FROM input")


def mask_of(catalog, band="r"):
    return preview_mask(catalog, "disc", band=band).before.maps.mask


def test_a_kept_star_adds_its_flux_and_a_preview_stores_nothing(held):
    seen = preview_mask(held, "disc", keep=STAR)
    assert seen.after.petro_flux - seen.before.petro_flux == pytest.approx(STAR_FLUX, rel=0.2)
    assert not seen.after.maps.mask[66, 78]
    assert inputs(held) == 1


def test_a_repair_holds_in_every_band_and_can_be_undone(held):
    first = value(held, "SELECT input_id FROM galaxy")
    assert repair_mask(held, "disc", hide=PATCH, keep=[STAR])
    assert not repair_mask(held, "disc", hide=PATCH)
    assert (mask_of(held)[60, 45], mask_of(held)[66, 78]) == (True, False)
    assert (mask_of(held, "g")[60, 120 - 45], mask_of(held, "g")[66, 120 - 78]) == (True, False)
    repair_mask(held, "disc", band="g", keep=(120 - 45, 60, 6))
    assert not mask_of(held)[60, 45]
    repair_mask(held, "disc", reset=True)
    assert value(held, "SELECT input_id FROM galaxy") == first


def test_a_later_ingest_keeps_the_repair(held):
    repair_mask(held, "disc", hide=PATCH, keep=STAR)
    assert ingest(held, BAND, MIRRORED).unchanged == 1
    ingest(held, replace(BAND, image=BAND.image[5:, 10:], x_pix=50.0, y_pix=55.0))
    assert (mask_of(held)[55, 35], mask_of(held)[61, 68]) == (True, False)


def test_an_export_adds_up_and_can_be_edited(held, tmp_path):
    path = export_maps(held, "disc", tmp_path / "disc.fits")
    with fits.open(path, mode="update") as units:
        image, mask, model, residual = (units[name].data for name in ("IMAGE", "MASK", "MODEL", "RESIDUAL"))
        assert np.ptp(image - model - residual) < 1e-4
        assert residual[mask == 0].std() == pytest.approx(0.025, rel=0.1)
        assert WCS(units["MASK"].header).pixel_to_world_values(60, 60) == pytest.approx((150, 2))
        mask[50:85, 62:100], mask[58:62, 40:44] = 0, 1
    with pytest.raises(InvalidInputError, match="exists"):
        export_maps(held, "disc", path)
    repair_mask(held, "disc", edited=path)
    assert (mask_of(held)[60, 42], mask_of(held)[66, 78]) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "image\ncircle(46,61,0.5)",
        DS9_HEADER + "physical\r\nbox(46,61,1,1,0) # color=red\r\n",
        f'icrs\ncircle({150 + 6 / 3600 / 0.99939},2,0.2")',
    ],
)
def test_regions_count_from_one_or_lie_on_the_sky(held, tmp_path, text):
    (tmp_path / "ds9.reg").write_text(text)
    repair_mask(held, "disc", hide=tmp_path / "ds9.reg")
    assert np.argwhere(held.images("disc").bands[1].hide).tolist() == [[60, 45]]


@pytest.mark.parametrize(
    ("repair", "message"),
    [
        ({"hide": np.ones((5, 5))}, "shape of the r cutout"),
        ({"hide": (900, 20, 3)}, "covers no pixel"),
        ({"keep": "absent.reg"}, "neither a file nor a circle"),
        ({"keep": __file__}, "no whole FITS image"),
        ({"hide": PATCH, "keep": PATCH}, "both"),
        ({"hide": PATCH, "band": "z"}, "Its bands are g, r"),
        ({"hide": PATCH, "expected_checksum": "0" * 64}, "changed meanwhile"),
    ],
)
def test_a_faulty_repair_is_refused(held, repair, message):
    with pytest.raises(MorphcatError, match=message):
        repair_mask(held, "disc", **repair)
    assert inputs(held) == 1


def test_the_command(held, tmp_path):
    said = morphcat(held, "mask", "disc", "--keep", "78,66,14", "--hide", "45,60,4", "-o", tmp_path / "d.fits").stdout
    assert "Stored" in said
    assert fits.getdata(tmp_path / "d.fits", "MASK")[[60, 66], [45, 78]].tolist() == [1, 0]


def test_a_repair_that_cannot_be_carried_stops_the_ingest(catalog):
    bare = replace(BAND, to_sky=None, radec_deg=None)
    ingest(catalog, bare)
    repair_mask(catalog, "disc", hide=PATCH)
    assert "--reset" in ingest(catalog, replace(bare, image=bare.image[5:], y_pix=55.0)).refused["disc"]
    assert mask_of(catalog)[60, 45]


def test_a_repair_outlasts_the_band_that_it_was_drawn_on(held):
    automatic = preview_mask(held, "disc", band="g").before.maps.mask
    repair_mask(held, "disc", band="r", hide=PATCH, keep=STAR)
    repaired = preview_mask(held, "disc", band="g").before.maps.mask
    x, y, _ = PATCH
    assert repaired[y, 120 - x] and not automatic[y, 120 - x]  # the g image is mirrored
    remove_band(held, "r")
    assert np.array_equal(preview_mask(held, "disc").before.maps.mask, repaired)
