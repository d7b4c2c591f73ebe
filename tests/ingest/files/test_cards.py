"""The cards that are read without astropy are read as astropy reads them."""

import pytest
from astropy.io import fits
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.files.cards import mended, ordinary_card
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")


def compared(written):
    """How many of a header's cards are ordinary; each must agree with astropy's."""
    header = fits.Header.fromstring(written)
    ordinary = {key: card for key in header if (card := ordinary_card(written, key))}
    for keyword, card in ordinary.items():
        theirs = mended(header.cards[keyword])
        assert (repr(card.value), card.comment, card.image) == (repr(theirs.value), theirs.comment, theirs.image)
    return len(ordinary)


PIECES = st.lists(st.sampled_from([" ", "'", "/", "-", "+", "0", "12", ".", "E", "e", "D", "T", "a", "&", ": ", "="]))
VALUES = st.tuples(st.sampled_from(["{}", "'{}'", "1.5{}", "'r' / {}", "-7 /{}"]), PIECES.map("".join))
OPENINGS = st.sampled_from(["GAIN    = ", "GAIN    =", "FILTER  = ", "COMMENT GAIN    = ", "CONTINUE  ", "HISTORY = "])


@settings(max_examples=400)
@given(st.lists(st.tuples(OPENINGS, VALUES), min_size=1, max_size=3))
def test_any_cards_that_are_taken_as_ordinary_agree(cards):
    compared("".join(f"{opening}{form.format(value)}"[:80].ljust(80) for opening, (form, value) in cards))


def test_the_first_card_of_a_name_counts_and_no_mention_of_it():
    cards = ["COMMENT GAIN    = 1", "GAIN    = 2.50 / e/ADU", "GAIN    = 3"]
    assert ordinary_card("".join(card.ljust(80) for card in cards), "GAIN")[:2] == (2.5, "e/ADU")


@needs_data
def test_the_cards_of_real_images_agree():
    count = 0
    for path in sorted((DATA / "surveys").rglob("*.fits")):
        with fits.open(path) as hdus, path.open("rb") as file:
            count += compared(file.read(hdus[0].fileinfo()["datLoc"]).decode("latin-1"))
    assert count > 1000
