import re
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from benchmarks.validation.barred_scenes import sample
from ingest.store import store_galaxies
from jobs.api import contact_sheet, galaxy_figure, show_galaxy
from jobs.measuring.driver import measure
from jobs.reporting.galaxy_record import BandRecord
from morphology.errors import InvalidInputError, MorphcatError
from morphology.preparation.flags import MorphFlag
from tests.galaxies import blob, new_galaxy
from tests.jobs.reporting.pages import FORMULA
from tests.support import morphcat, rows, value


def written(figure):
    return [text.get_text() for text in figure.texts]


def test_the_figure_has_every_panel_with_the_stored_values_and_flags(sky):
    query = """
        SELECT m.name, gini, lotz_gini, cas_a, m.flags | c.flags, best_model
        FROM current_morphometry m JOIN current_components c USING (galaxy_id, band)
        WHERE band = 'u' AND m.flags > 0 AND lotz_gini > 0.1 AND cas_a > 0 AND best_model = 'bulge+disc'
        AND NOT is_voided('gini', m.flags) AND NOT is_voided('cas_a', m.flags) AND usable(c.flags)
        AND galaxy_id IN (SELECT galaxy_id FROM galaxy_summary WHERE hubble_t IS NOT NULL) ORDER BY m.name LIMIT 1
    """
    ((name, gini, lotz_gini, cas_a, flags, model),) = rows(sky, query)
    figure = galaxy_figure(sky, name, "u")
    assert [bool(axes.images or axes.lines) for axes in figure.axes] == [True] * 20
    texts = written(figure)
    assert "band u" in texts[0]
    assert "SIMULATED" in texts[0]
    for label, stored in {"Gini (Morfometryka)": gini, "Gini (Lotz)": lotz_gini, "Conselice's A": cas_a}.items():
        assert texts[texts.index(label) + 1] == f"{stored:#.3g}"
    hubble_type, stage = rows(sky, "SELECT hubble_type, hubble_t FROM galaxy_summary WHERE name = %s", name)[0]
    assert texts[texts.index("Hubble stage T") - 1] == hubble_type
    assert float(texts[texts.index("Hubble stage T") + 1].split()[0].replace("−", "-")) == pytest.approx(
        stage, abs=0.05
    )
    assert texts[texts.index("Best model") + 1] == model
    for flag in MorphFlag:
        assert any(text.startswith(f"{flag.name}:") for text in texts) == bool(flags & flag.value)


def test_the_maps_are_made_with_a_held_index(catalog):
    store_galaxies(catalog, [new_galaxy(0, name="round")], "test")
    measure(catalog, only="morphometry", settings={"sersic.n": 0.7}, workers=1, promote=True)
    assert BandRecord(catalog, "round", None).maps.fresh.sersic_n == pytest.approx(0.7)


def test_the_model_and_shapelets_lie_on_the_image(sky):
    axes = galaxy_figure(sky, "sim-0-00046").axes
    image, model, shapelets, components = (axes[index].images[-1] for index in (1, 4, 6, 8))
    for other in (model, shapelets, components):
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
    assert record.maps.whole["mask"].pixels[10, 10]
    assert "measured just now" in record.remarks()[-1]
    assert value(catalog, "SELECT count(*) FROM run") == 0

    measure(catalog, settings={"preparation.mask_neighbours": "false", "morphometry.fit_sersic": "false"}, workers=1)
    record = BandRecord(catalog, "galaxy 0", None)
    assert not record.maps.whole["mask"].pixels.any()
    assert "sersic" not in record.maps.whole
    assert record.maps.fresh.c1 == pytest.approx(record.values["c1"], rel=1e-6)  # stored in single precision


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


def test_a_contact_sheet_has_the_galaxies_that_meet_the_condition_in_its_order(sky, tmp_path):
    condition = "hubble_t > 3 AND name LIKE 'sim%' ORDER BY c1"
    morphcat(sky, "show", "--where", condition, "--limit", 7, "-o", tmp_path / "sheet.svg")
    drawing = (tmp_path / "sheet.svg").read_text(encoding="utf-8")
    names = [
        name[:11] for (name,) in rows(sky, f"SELECT name FROM galaxy_summary WHERE {condition}".replace("%", "%%"))
    ]
    assert re.findall(r"sim-0-\d{5}", drawing) == names[:7]
    assert drawing.count("<image") == 7
    assert f"The first 7 of {len(names)} SIMULATED galaxies" in drawing
    with pytest.raises(InvalidInputError, match="No galaxy meets"):
        contact_sheet(sky, "hubble_t > 99")


def test_a_large_cutout_is_kept_and_drawn_at_a_screens_size(catalog, monkeypatch):
    monkeypatch.setattr("jobs.reporting.galaxy_maps._MOST_SIDE_PIX", 40)
    galaxy = replace(new_galaxy(0), bands=(blob(0, side=160),))
    store_galaxies(catalog, [galaxy], "test")
    maps = BandRecord(catalog, "galaxy 0", None).maps
    assert max(max(layer.pixels.shape) for layer in (*maps.whole.values(), *maps.close.values())) <= 40
    whole = maps.whole["image"]
    assert maps.extent_arcsec(whole) == pytest.approx((-32, 32, -32, 32), abs=0.1)
    light = galaxy.bands[0].image - maps.fresh.sky
    assert whole.pixels.mean() * maps.sigma == pytest.approx(light.mean(), rel=0.01)


def test_only_the_galaxys_part_of_a_vast_cutout_is_modelled(catalog, monkeypatch):
    small, frame = blob(0), np.random.default_rng(1).normal(size=(300, 700)).astype(np.float32)
    frame[100:164, 400:464] = small.image
    band = replace(small, image=frame, x_pix=431.5, y_pix=131.5)
    store_galaxies(catalog, [replace(new_galaxy(0), bands=(band,))], "test")
    measure(catalog, workers=1)
    monkeypatch.setattr("jobs.reporting.galaxy_maps._MOST_SIDE_PIX", 350)
    record = BandRecord(catalog, "galaxy 0", None)
    maps = record.maps
    assert maps.whole["sersic"].corner_pix[0] > 200
    assert maps.extent_arcsec(maps.whole["image"]) == pytest.approx(0.4 * np.array([-432, 268, -132, 168]), abs=0.1)
    for name in ("c1", "a3", "sersic_n"):
        assert getattr(maps.fresh, name) == pytest.approx(record.values[name], rel=1e-3)  # sums in another order
    for name in ("image", "sersic", "shapelets", "components"):
        layer = maps.close[name]
        y, x = np.argwhere(layer.pixels > layer.pixels.max() / 2).mean(axis=0) + 0.5
        assert np.add(layer.corner_pix, (x, y)) == pytest.approx((431.5, 131.5), abs=0.5)


def test_each_refusal_names_its_cause(catalog, tmp_path):
    store_galaxies(catalog, [new_galaxy(0, "gr")], "test")
    with pytest.raises(InvalidInputError, match="Its bands are g, r"):
        show_galaxy(catalog, "galaxy 0", "z")
    with pytest.raises(InvalidInputError, match=r"ends in \.png"):
        show_galaxy(catalog, "galaxy 0", output=tmp_path / "galaxy.fits")
    catalog.cutouts.path(value(catalog, "SELECT checksum FROM input")).unlink()
    with pytest.raises(MorphcatError, match=r"is missing\. Ingest the galaxy again"):
        show_galaxy(catalog, "galaxy 0")


def test_a_number_that_sql_took_from_the_shapelets_costs_only_their_panels(catalog):
    store_galaxies(catalog, [new_galaxy(1, name="a")], "test")
    for edit in ("x_pix = 'NaN'", "axis1_x_pix = NULL", "coefficients[2] = 'Infinity'", "resolution_arcsec = NULL"):
        rows(catalog, "DELETE FROM shapelets")
        measure(catalog, only="shapelets")
        rows(catalog, f"UPDATE shapelets SET {edit}")
        panels = galaxy_figure(catalog, "a").axes
        absent = sum("lacks a number" in words.get_text() for axes in panels for words in axes.texts)
        assert absent == (0 if edit.startswith("resolution") else 2)


def test_the_plots_of_isophotes_and_colours_are_the_stored_rows(sky):
    name, colour = rows(sky, "SELECT name, colour FROM current_colours WHERE blue_band = 'g' AND flags = 0 LIMIT 1")[0]
    rings = "SELECT sma_arcsec, ellipticity FROM current_isophotes WHERE (name, band, shape_held) = (%s, 'r', %s)"
    plots = BandRecord(sky, name, "r").profiles.plots()
    for series, held in zip(plots["ellipticity"].series, (False, True), strict=True):
        assert np.column_stack([series.x, series.y]) == pytest.approx(np.array(sorted(rows(sky, rings, name, held))))
    assert [series.label for series in plots["brightness"].series] == list("ugriz")
    assert plots["parts"].series[0].y[plots["parts"].ticks.index("g − r")] == pytest.approx(colour)
    (along,) = (series for series in plots["colour"].series if series.label == "g − r")
    assert np.median(along.y) == pytest.approx(colour, abs=0.15)


def test_a_bar_is_in_the_model_its_curves_and_the_text(catalog):
    truth, band = sample(1, seed=1, barred=True, armed=False, mag=14.5)[0]
    store_galaxies(catalog, [replace(new_galaxy(0, name="barred"), bands=(band,))], "test")
    measure(catalog, workers=1)
    record = BandRecord(catalog, "barred", None)
    shown = {line.column: line.value for line in record.tables()["Components"]}
    assert shown["best_model"] == "bulge+disc+bar"
    assert float(shown["bar_to_total"].split()[0]) == pytest.approx(truth.bar_to_total, abs=0.04)
    light = {name: 10 ** (-0.4 * mag) for name, mag in record.maps.profile.models.items()}
    assert (light["Bulge"] + light["Disc"] + light["Bar"])[:10] == pytest.approx(light["All components"][:10], rel=0.01)
    close = {name: layer.pixels for name, layer in record.maps.close.items()}
    assert close["bulge"] + close["disc"] == pytest.approx(close["components"], rel=1e-4, abs=1e-3)
    assert np.nanstd(close["components_residual"]) < 1.3  # in the sky's sigmas
