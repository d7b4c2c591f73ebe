"""Selections and plots, against the same questions put in plain SQL."""

import csv
import io
import re

import numpy as np
import pytest
from astropy.table import Table

from catalog.export.files import FORMATS
from catalog.observations import set_label
from jobs.exploring import browsing, plots
from jobs.exploring.session import Session
from tests.jobs.exploring.conftest import COUNT
from tests.support import rows


def shown(client, query):
    answer = client.get("/gallery/tiles", params=query)
    assert answer.status_code == 200, answer.text
    return [int(found) for found in re.findall(r'<a href="/galaxy/(\d+)', answer.text)]


def expected(sky, condition):
    return [each for (each,) in rows(sky, f"SELECT galaxy_id FROM galaxy_summary WHERE {condition}")]


@pytest.mark.parametrize(
    ("query", "condition"),
    [
        ({"is.label": "elliptical"}, "label = 'elliptical'"),
        ({"is.label": ["elliptical", "spiral", "no such"], "min.q": "0.6"}, "galaxy_id > 1 AND q >= 0.6"),
        ({"min.c1": "0.6", "max.c1": "0.8", "max.hubble_t": " ", "name": ""}, "c1 BETWEEN 0.6 AND 0.8"),
        ({"max.lotz_m20": "−2"}, "lotz_m20 <= -2"),
        ({"name": "SIM-0-0001"}, "starts_with(name, 'sim-0-0001')"),
        ({"name": "='run'"}, "galaxy_id < 3"),
        (
            {"without": "not_deprojected", "usable": "1"},
            "usable(flags) AND NOT 'NOT_DEPROJECTED' = ANY (flag_names(flags))",
        ),
        ({"with": "NOT_DEPROJECTED"}, "'NOT_DEPROJECTED' = ANY (flag_names(flags))"),
        ({"where": "name LIKE '%1' OR prob_late < 0.5"}, "right(name, 1) = '1' OR prob_late < 0.5"),
        ({"region": "c1,log:q,0,0.6,9,0.6,9,2,0,2"}, "q > 0.6"),
        ({"region": "q,c1,0,0,2,2,0,2"}, "c1 > q"),
        ({"cone": "180, 30", "radius": "1800"}, "separation_arcsec(180, 30, ra, dec) < 108000"),
        ({"cone": "12:00:00 +30:00:00", "radius": "1800"}, "separation_arcsec(180, 30, ra, dec) < 108000"),
        (
            {"min.components.bulge_n": "2"},
            "galaxy_id IN (SELECT galaxy_id FROM current_components "
            "WHERE band = 'r' AND bulge_n >= 2 AND NOT is_voided('bulge_n', flags))",
        ),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_each_filter_chooses_what_sql_does(sky, client, query, condition):
    wanted = expected(sky, f"({condition}) ORDER BY galaxy_id")
    assert 0 < len(wanted) < COUNT
    assert shown(client, query) == wanted


@pytest.mark.parametrize("column", ["name", "label", "sersic_n", "bulge_to_total", "velocity_dispersion"])
def test_pages_run_in_order_with_unknown_values_last(sky, client, monkeypatch, column):
    monkeypatch.setattr(browsing, "PAGE", 20)
    found = [each for page in (1, 2) for each in shown(client, {"sort": column, "descending": 1, "page": page})]
    assert found == expected(sky, f"true ORDER BY {column} DESC NULLS LAST, galaxy_id")


def test_hubble_types_sort_along_the_sequence(sky, client):
    stages = dict(rows(sky, "SELECT galaxy_id, avg(hubble_t) OVER (PARTITION BY hubble_type) FROM galaxy_summary"))
    found = [stages[each] for each in shown(client, {"sort": "hubble_type"}) if stages[each] is not None]
    assert found == sorted(found)
    assert len(set(found)) > 3


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"sort": "c1; DROP TABLE galaxy"}, "no column"),
        ({"min.c1": "0,5"}, "must be a number"),
        ({"min.label": "1"}, "holds words"),
        ({"is.c1": "1"}, "holds numbers"),
        ({"names": "sim"}, "no filter"),
        ({"usable": "0"}, "leave it out"),
        ({"min.c1": ["0", "1"]}, "more than once"),
        ({"region": "label,q,0,0,2,2,0,2"}, "does not name its classes"),
        ({"with": "NOTHING"}, "No flag is named"),
        ({"cone": "north"}, "Cannot read the position"),
        ({"cone": "10 95"}, "Cannot read the position"),
        ({"cone": "10 5", "radius": "-1"}, "radius must be above 0"),
        ({"region": "c1,q,1"}, "broken region"),
        ({"name": "a\0"}, "not text"),
        ({"where": "set_config('statement_timeout', '0', false) = ''"}, "may only read"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_mistake_is_named_and_the_form_still_shows(client, query, message):
    answer = client.get("/gallery/tiles", params=query)
    assert (answer.status_code, answer.headers["Content-Type"][:10]) == (400, "text/plain")
    assert message in answer.text
    assert client.get("/gallery", params=query).status_code == 200


def test_points_are_the_stored_values_with_their_units(sky, client):
    figure = client.get("/gallery/plot?x=rp_arcsec&xlog=1&y=bulge_to_total&colour=sersic_n&min.q=0.5").json()
    drawn = {i: (x, y) for t in figure["data"] for i, x, y in zip(t["customdata"], t["x"], t["y"], strict=True)}
    query = "SELECT galaxy_id, rp_arcsec, bulge_to_total FROM galaxy_summary WHERE q >= 0.5 AND bulge_to_total >= 0"
    assert drawn == {each: pytest.approx(pair, rel=1e-5) for each, *pair in rows(sky, query)}
    assert figure["layout"]["xaxis"]["title"]["text"] == "Petrosian radius [arcsec]"
    assert figure["layout"]["xaxis"]["type"] == "log"


def test_a_large_sample_is_drawn_as_counts_or_means_in_cells(sky, client, monkeypatch):
    monkeypatch.setattr(plots, "MOST_POINTS", 10)
    x, y, colour = np.array(rows(sky, "SELECT ra, dec, redshift FROM galaxy_summary")).T
    counted, coloured = (
        client.get(f"/gallery/plot?x=ra&y=dec&colour={c}").json()["data"][2] for c in ("none", "redshift")
    )
    counts, sums = (np.histogram2d(y, x, [counted["y"], counted["x"]], weights=w)[0] for w in (None, colour))
    assert counts.sum() == COUNT
    np.testing.assert_allclose(np.nan_to_num(10 ** np.array(counted["z"], dtype=float)), counts, rtol=1e-6)
    np.testing.assert_allclose(np.nan_to_num(np.array(coloured["z"], dtype=float)) * counts, sums, rtol=1e-6)


@pytest.mark.parametrize("kind", FORMATS)
def test_an_export_is_the_selection_in_its_order(sky, client, kind, tmp_path):
    answer = client.get(f"/export/{kind}?min.q=0.6&sort=c1")
    wanted = expected(sky, "q >= 0.6 ORDER BY c1")
    if kind in ("csv", "tsv"):
        lines = csv.DictReader(io.StringIO(answer.text), delimiter="," if kind == "csv" else "\t")
        assert [int(line["galaxy_id"]) for line in lines] == wanted
        return
    path = tmp_path / re.search(r"filename=(\S+)", answer.headers["Content-Disposition"])[1]
    path.write_bytes(answer.content)
    table = Table.read(path)
    assert list(table["galaxy_id"]) == wanted
    assert table["rp_arcsec"].unit == "arcsec"


def test_a_change_shows_once_it_is_committed_though_it_began_before_the_last_answer(sky):
    held = Session(sky)
    with sky.engine.connect() as writer:
        set_label(writer, "b", 5, "ring")
        rows(sky, "SELECT pg_current_xact_id()")  # so that the writer is not the newest transaction
        assert "ring" not in held.answers().words("label")
        writer.commit()
    try:
        assert "ring" in held.answers().words("label")
    finally:
        rows(sky, "DELETE FROM visual_label WHERE source = 'b'")
    assert "ring" not in held.answers().words("label")
