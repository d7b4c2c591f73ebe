"""One card of a FITS header. astropy is slow over each, so it reads only those that are out of the ordinary."""

import re
from typing import NamedTuple

from astropy.io import fits

_WIDTH = 80
# A colon may mark a card that holds a record, and an ampersand one that is continued.
_ORDINARY = re.compile(
    r"(?!COMMENT |HISTORY |CONTINUE|HIERARCH)[A-Z\d_-]+ *= +"
    r"(?:'(?P<text>[^':&]*)'|(?P<whole>[-+]?\d+)|(?P<real>[-+]?\d+\.\d*(?:E[-+]?\d+)?))"
    r" *(?:/(?P<comment>.*))?",
    re.ASCII,
)


class OrdinaryCard(NamedTuple):
    value: str | int | float
    comment: str
    image: str


Card = OrdinaryCard | fits.Card


def ordinary_card(written: str, keyword: str) -> OrdinaryCard | None:
    """A keyword's first card in a header's text, if it holds a plain word or number just as the standard asks."""
    start = written.find(name := keyword.ljust(8))
    while start > 0 and start % _WIDTH:
        start = written.find(name, start + 1)
    image = written[start : start + _WIDTH] if start >= 0 else ""
    is_whole = image[8:10] == "= " and not written.startswith("CONTINUE", start + _WIDTH)
    if not (is_whole and image.isascii() and image.isprintable() and (found := _ORDINARY.fullmatch(image))):
        return None
    text, whole, real, comment = found.groups()
    value = int(whole) if whole else float(real) if real else text.rstrip()
    return None if str(value).startswith("=") else OrdinaryCard(value, (comment or "").strip(), image)


def mended(card: fits.Card) -> fits.Card | None:
    """None if it has no value."""
    try:
        if str(value := card.value).startswith("="):  # old SDSS files leave out the space after it
            card = fits.Card.fromstring(f"{card.keyword[:8]:<8}= {value[1:]}"[:80])
        return None if isinstance(card.value, fits.Undefined) else card
    except fits.VerifyError:
        card.verify("silentfix+ignore")
        return fits.Card(card.keyword, card.value.strip("'"), card.comment)
