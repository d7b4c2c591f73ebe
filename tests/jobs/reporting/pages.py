"""Reading a report without a browser, and names that would break a careless one."""

import re
from base64 import b64decode
from html import unescape
from io import BytesIO

from matplotlib.image import imread

MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>{{ 6 * 7 }}"
FORMULA = r"$\notacommand{$"


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def sections(path):
    """Each section's HTML, by its title."""
    return _by_title(path.read_text(encoding="utf-8"), "section", "h2")


def panels(section):
    return _by_title(section, "figure", "h3")


def _by_title(html, element, heading):
    parts = re.findall(rf"<{element} .*?</{element}>", html, re.S)
    return {unescape(re.search(rf"<{heading}>[\d.]+ (.*?)</{heading}>", part, re.S)[1]): part for part in parts}


def table_rows(panel):
    rows = re.findall(r"<tr>(.*?)</tr>", panel, re.S)
    return [cells for row in rows if (cells := [words(cell) for cell in re.findall(r"<td.*?</td>", row, re.S)])]


def pixels(source):
    """The RGB of a data URI, with row 0 at the top."""
    return imread(BytesIO(b64decode(source.partition(",")[2])))[..., :3]
