"""The readers of the archive's files, against astropy, SciPy and the survey's own catalog."""

import bz2
import gzip
from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from benchmarks.stand_in.contents import photo_objects
from benchmarks.validation import your_psf
from ingest.fetching.downloads import CorruptFileError
from ingest.sdss.frames import read_frame
from ingest.sdss.masks import read_bad_pixels
from ingest.sdss.noise import NoiseModel
from ingest.sdss.psfs import mean_psf, read_psf_models
from ingest.sdss.survey import FIELD_STEP_ROWS, Field
from ingest.sdss.unpacking import read_units
from tests.ingest.sdss.support import FIELD_FOLDER, r_frame, r_frame_bytes
from tests.shared_data import DATA, needs_data

pytestmark = needs_data

FIELD = Field(94, 1, 12)
ALL = slice(None)
R_MASK = FIELD_FOLDER / "fpM-000094-r1-0012.fit.gz"


@pytest.fixture(scope="module")
def frame():
    return read_frame((FIELD_FOLDER / "frame-r-000094-1-0012.fits.bz2").read_bytes(), FIELD, "r")


def test_headers_hold_the_words_and_numbers_that_astropy_reads():
    for ours, theirs in zip(read_units(r_frame_bytes(), 4), r_frame(), strict=True):
        expected = {card.keyword: card.value for card in theirs.header.cards if type(card.value) in (int, float, str)}
        assert ours.header == {key: item for key, item in expected.items() if key not in ("COMMENT", "HISTORY", "")}


def test_pixels_and_sky_are_astropys_and_scipys(frame):
    theirs = r_frame()
    assert np.array_equal(frame.image, theirs[0].data)
    (sky,) = theirs[2].data
    grid = np.meshgrid(sky["YINTERP"][::50], sky["XINTERP"], indexing="ij")
    expected = map_coordinates(sky["ALLSKY"].astype(float), grid, order=1, mode="nearest")
    assert frame.sky(slice(None, None, 50), ALL) == pytest.approx(expected, rel=1e-6)


def test_positions_fall_on_the_surveys_own_centroids(frame):
    objects = photo_objects()
    objects = objects[objects["FLAGS"][:, 2] & 1 << 18 == 0]  # one saturated in r has its position from another band
    for star in objects[(objects["MODE"] == 2) & (objects["OBJC_TYPE"] == 6) & (objects["PSFMAG"][:, 2] < 19.5)]:
        placement = frame.locate(star["RA"], star["DEC"], float(star["PSFMAG"][2] - star["PSFMAG"][3]))
        expected = (star["COLC"][2] - 0.5, star["ROWC"][2] - 0.5)
        assert (placement.x_pix, placement.y_pix) == pytest.approx(expected, abs=0.01)


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
def test_an_inclined_scan_agrees_with_its_headers_wcs():
    path = DATA / "sdss" / "003918-3-0213" / "frame-r-003918-3-0213.fits.bz2"
    inclined = read_frame(path.read_bytes(), Field(3918, 3, 213), "r")
    with bz2.open(path) as file:
        wcs = WCS(fits.Header.fromfile(file))
    for pixel in [(0, 0), (2047, 0), (1000, 700), (0, 1488)]:
        placement = inclined.locate(*wcs.all_pix2world(*pixel, 0))
        assert (placement.x_pix, placement.y_pix) == pytest.approx(pixel, abs=0.4)  # the distortion that the WCS omits
        assert placement.to_sky == pytest.approx(3600 * wcs.wcs.cd, abs=1e-3)


def test_fields_follow_each_other_by_1361_rows():
    fields = fits.getdata(FIELD_FOLDER / "photoField-000094-1.fits")
    assert np.median(np.diff(fields["A"], axis=0) / fields["B"][1:]) == pytest.approx(FIELD_STEP_ROWS, abs=0.1)


def test_noise_follows_each_amplifier_and_rises_with_the_source(frame):
    gain, dark_variance, source_counts = 4.71, 1.8, np.zeros(frame.image.shape)
    source_counts[700:720, 100:120] = 5000
    true_sigma = frame.nanomaggies_per_count * np.sqrt((frame.sky(ALL, ALL) + source_counts) / gain + dark_variance)
    true_sigma *= np.repeat([0.9, 1.15], 1024)
    image = source_counts * frame.nanomaggies_per_count + true_sigma * np.random.default_rng(0).normal(
        size=true_sigma.shape
    )
    model = NoiseModel(replace(frame, image=image.astype(np.float32)), None, gain, dark_variance)
    ratio = model.sigma(ALL, ALL) / true_sigma
    assert [ratio[:, :1024].mean(), ratio[:, 1024:].mean(), ratio[700:720, 100:120].mean()] == pytest.approx(
        [1] * 3, abs=0.01
    )


def test_the_mask_is_the_union_of_the_files_spans():
    expected = np.zeros((1489, 2048), bool)
    with fits.open(R_MASK) as file:
        planes = {name: number + 1 for _, name, number in file[11].data}
        for name in ("INTERP", "SATUR", "GHOST", "CR"):
            for region in file[planes[f"S_MASK_{name}"]].data:
                spans = np.frombuffer(region["s"].tobytes(), ">i2").reshape(-1, 3)
                assert (spans[:, 2] - spans[:, 1] + 1).sum() == region["npix"]
                for row, first, last in spans:
                    expected[row, first : last + 1] = True
    assert np.array_equal(read_bad_pixels(R_MASK.read_bytes(), FIELD), expected)
    assert np.array_equal(read_bad_pixels(gzip.decompress(R_MASK.read_bytes()), FIELD), expected)


def test_the_mask_covers_the_centres_that_the_survey_calls_saturated():
    objects = photo_objects()
    saturated = objects[(objects["MODE"] == 2) & (objects["FLAGS2"][:, 2] & 1 << 11 > 0)]  # SATUR_CENTER
    bad = read_bad_pixels(R_MASK.read_bytes(), FIELD)
    places = zip(saturated["ROWC"][:, 2].astype(int), saturated["COLC"][:, 2].astype(int), strict=True)
    assert len(saturated) > 2
    assert all(bad[row, column] for row, column in places)


@settings(max_examples=40)
@given(st.integers(0, 118_033), st.booleans())
def test_a_cut_or_altered_mask_is_refused_or_read_right(place, is_cut):
    whole = R_MASK.read_bytes()
    content = whole[:place] if is_cut else whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :]
    try:
        assert np.array_equal(read_bad_pixels(content, FIELD), read_bad_pixels(whole, FIELD))
    except CorruptFileError:
        assert content != whole


@pytest.mark.parametrize("band", "gri")
def test_the_psf_has_the_wings_of_the_fields_stars(band):
    model = read_psf_models(next(your_psf.FIELD.glob("psField*")).read_bytes(), FIELD)[band]
    expected = your_psf.wings_of_catalog_stars(band)  # the eigenimages alone have half of it
    assert your_psf.wings_of(model.at(1023.5, 744)) == pytest.approx(expected, rel=0.15)


def noise_width_arcsec(psf):
    return 2.3548 * 0.396 / np.sqrt(4 * np.pi * (psf**2).sum())


@pytest.mark.parametrize(
    ("name", "field"), [("001000-1-0100", Field(1000, 1, 100)), ("003900-6-0269", Field(3900, 6, 269))]
)
def test_other_psfields_give_the_widths_they_state(name, field):
    path = DATA / "sdss" / "psfields" / f"psField-{name}.fit"
    widths = [
        noise_width_arcsec(model.at(1023.5, 744).astype(float))
        for model in read_psf_models(path.read_bytes(), field).values()
    ]
    # The stated width is of a double Gaussian, which lacks the wings.
    assert widths == pytest.approx(fits.getdata(path, 6)["psf_width"][0], rel=0.1)
    with pytest.raises(CorruptFileError, match="another field"):
        read_psf_models(path.read_bytes(), FIELD)


@pytest.mark.parametrize("sigmas", [(1.473, 3.41), (0.583, 1.35), (9.0, 20.0), (None, None)])
def test_the_fallback_psf_has_the_fields_width_whatever_unit_its_sigmas_have(sigmas):
    psf = mean_psf(1.592, *sigmas, 0.044)
    assert psf.sum() == pytest.approx(1)
    # The stated width is without the wings. They add at most 4.5% to the light, and so to this width.
    assert 1.592 < noise_width_arcsec(psf) < 1.045 * 1.592
