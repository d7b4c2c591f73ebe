from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from ingest.store import store_galaxies
from jobs.measuring.driver import measure
from jobs.reporting import galaxy_figure, show_galaxy
from jobs.reporting.galaxy_record import BandRecord
from morphology.errors import InvalidInputError, MorphcatError
from morphology.preparation.flags import MorphFlag
from tests.galaxies import blob, new_galaxy
from tests.jobs.reporting.pages import FORMULA
from tests.support import morphcat, rows, value


def written(figure):
    return [text.get_text() for text in figure.texts]


def test_the_figure_has_every_panel_with_the_stored_values_and_flags(sky):
    query = "SELECT name, gini, flags FROM current_morphometry WHERE band = 'u' AND flags > 0 AND gini > 0.1 LIMIT 1"
    ((name, gini, flags),) = rows(sky, query)
    figure = galaxy_figure(sky, name, "u")
    assert [bool(axes.images or axes.lines) for axes in figure.axes] == [True] * 8
    texts = written(figure)
    assert "band u" in texts[0]
    assert "SIMULATED" in texts[0]
    assert texts[texts.index("Gini") + 1] == f"{gini:.3f}"
    for flag in MorphFlag:
        assert (flag.meaning in " ".join(texts)) == bool(flags & flag.value)


def test_the_model_and_shapelets_lie_on_the_image(sky):
    axes = galaxy_figure(sky, "sim-0-00046").axes
    image, model, shapelets = (axes[index].images[0] for index in (0, 4, 6))
    for other in (model, shapelets):
        assert other.get_extent() == image.get_extent()
        peaks = [np.unravel_index(each.get_array().argmax(), each.get_array().shape) for each in (image, other)]
        assert np.abs(np.subtract(*peaks)).max() <= 1
    left, right, bottom, top = image.get_extent()
    row, column = (np.array(peaks[0]) + 0.5) / image.get_array().shape
    assert (left + column * (right - left), bottom + row * (top - bottom)) == pytest.approx((0, 0), abs=0.4)


def test_maps_are_made_with_the_current_runs_settings(catalog):
    galaxy = new_galaxy(0)
    galaxy.bands[0].image[5:16, 5:16] += 300 * galaxy.bands[0].psf
    store_galaxies(catalog, [galaxy], "test")
    record = BandRecord(catalog, "galaxy 0", None)
    assert record.maps.mask[10, 10]
    assert "measured for this figure" in record.remarks()[-1]
    assert value(catalog, "SELECT count(*) FROM run") == 0

    measure(catalog, settings={"preparation.mask_neighbours": "false", "morphometry.fit_sersic": "false"}, workers=1)
    record = BandRecord(catalog, "galaxy 0", None)
    assert not record.maps.mask.any()
    assert record.maps.model is None
    assert record.fresh.c1 == pytest.approx(record.stored["c1"], rel=1e-6)  # stored in single precision


def test_a_name_is_neither_a_formula_nor_a_path(blobs):
    path = show_galaxy(blobs, f"{FORMULA}/星 3")
    assert path.parent == blobs.home / "reports"
    assert imread(path).std() > 0.05


def test_a_blank_cutout_is_shown_with_its_reason(catalog, tmp_path):
    blank = replace(blob(0), image=np.random.default_rng(0).normal(size=(40, 60)))
    store_galaxies(catalog, [replace(new_galaxy(0), bands=(blank,))], "test")
    done = morphcat(catalog, "show", "galaxy 0", "--band", "r", "-o", tmp_path / "blank.svg")
    assert "NO_SOURCE: No galaxy was found" in (tmp_path / "blank.svg").read_text(encoding="utf-8")
    assert done.stdout.strip() == str(tmp_path / "blank.svg")


def test_each_refusal_names_its_cause(catalog, tmp_path):
    store_galaxies(catalog, [new_galaxy(0, "gr")], "test")
    with pytest.raises(InvalidInputError, match="Its bands are g, r"):
        show_galaxy(catalog, "galaxy 0", "z")
    with pytest.raises(InvalidInputError, match=r"ends in \.png"):
        show_galaxy(catalog, "galaxy 0", output=tmp_path / "galaxy.fits")
    catalog.cutouts.path(value(catalog, "SELECT checksum FROM input")).unlink()
    with pytest.raises(MorphcatError, match=r"is missing\. Ingest the galaxy again"):
        show_galaxy(catalog, "galaxy 0")
