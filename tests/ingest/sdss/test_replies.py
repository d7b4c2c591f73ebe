import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.fetching.service import PassingError
from ingest.sdss.replies import Column, RefusedQueryError, identifier, integer, positive, read_reply, word
from tests.shared_data import DATA, needs_data

COLUMNS = [Column("t.specObjID", identifier), Column("t.subClass", word), Column("t.z")]
HEAD = "#Table1\nspecObjID,subClass,z,eol\n"


@needs_data
def test_a_real_reply_keeps_every_digit_of_its_ids():
    title, headings, row = (DATA / "skyserver" / "reply_xid_sp.txt").read_text().split()
    readers = {"objid": identifier, "specobjid": identifier, "instrument": word}
    columns = [Column(name, readers.get(name, float)) for name in headings.split(",")]
    (found,) = read_reply(f"{title}\n{headings},eol\n{row},1\n", columns)
    assert (found[2], found[7], found[11], found[13]) == (1237652943176138868, 0.04559058, 845594848269461504, "SDSS")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "", "\n\n"])
def test_a_long_id_a_quoted_comma_and_an_exponent_are_read(ending):
    reply = HEAD + '14069818717587789824,"AGN, BROADLINE",1.2E-05,1' + ending
    assert read_reply(reply, COLUMNS) == [(14069818717587789824, "AGN, BROADLINE", 1.2e-5)]


@pytest.mark.parametrize("row", ["0,,-9999", "null,null,null", ",,", "-9999, ,-1000", "0,,NaN"])
def test_every_mark_of_a_missing_value_is_none(row):
    assert read_reply(f"{HEAD}{row},1\n", COLUMNS) == [(None, None, None)]


def test_a_failed_error_is_missing_but_a_negative_class_is_not():
    assert (positive("-1"), positive("0"), integer("-1")) == (None, None, -1)


@pytest.mark.parametrize("reply", [HEAD, "No objects have been found\n"])
def test_no_rows(reply):
    assert read_reply(reply, COLUMNS) == []


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "#Table1\n",
        "<html><body>Sorry</body></html>",
        "ERROR: down",
        "a,b,c,eol\n1,2,3,1\n",
        HEAD + "1.5E+19,,1,1\n",
    ],
)
def test_anything_but_the_table_is_an_error(reply):
    with pytest.raises(PassingError):
        read_reply(reply, COLUMNS)


def test_an_sql_error_is_quoted_without_its_markup():
    with pytest.raises(RefusedQueryError, match=r"query: Invalid column name 'foo'\.$"):
        read_reply("<html><h3><font color=red>Invalid column name &#39;foo&#39;.</font></h3></html>", COLUMNS)


@given(st.lists(st.tuples(st.integers(1, 10**20 - 1), st.just("AGN"), st.floats(0, 9)), max_size=5), st.data())
def test_a_reply_cut_anywhere_gives_whole_rows_or_an_error(whole, data):
    reply = HEAD + "".join(f"{key},{kind},{z!r},1\n" for key, kind, z in whole)
    length = data.draw(st.integers(0, len(reply)))
    try:
        found = read_reply(reply[:length], COLUMNS)
    except PassingError:
        assert length < len(reply)
    else:
        assert found == whole[: len(found)]
