"""The papers that a release may cite."""

from typing import NamedTuple

from catalog.export.latex import escaped


class Paper(NamedTuple):
    """It prints as it is cited."""

    authors: str
    year: int
    journal: str
    volume: int
    page: str
    title: str = ""

    def __str__(self) -> str:
        return f"{self.authors} ({self.year})"

    @property
    def key(self) -> str:
        return "".join(filter(str.isalpha, self.authors.split()[0])) + str(self.year)

    @property
    def line(self) -> str:
        return f"{self}, {self.journal}, {self.volume}, {self.page}"

    @property
    def bibtex(self) -> str:
        authors = self.authors.replace(",", " and").replace("&", "and").replace("et al.", "and others")
        fields = {"author": authors, "title": self.title and f"{{{escaped(self.title)}}}"}
        fields |= {"journal": escaped(self.journal), "volume": f"{self.volume}", "pages": self.page}
        lines = (f"  {name} = {{{value}}},\n" for name, value in (fields | {"year": self.year}).items() if value)
        return f"@article{{{self.key},\n{''.join(lines)}}}\n"


FERRARI = Paper(
    *("Ferrari, de Carvalho & Trevisan", 2015, "The Astrophysical Journal", 814, "55"),
    "Morfometryka – A New Way of Establishing Morphological Classification of Galaxies",
)
KELLY = Paper(
    *("Kelly & McKay", 2005, "The Astronomical Journal", 129, "1287"),
    "Morphological Classification of Galaxies by Shapelet Decomposition in the Sloan Digital Sky Survey II: "
    "Multiwavelength Classification",
)
PAPERS = {
    paper.key: paper
    for paper in (
        Paper("Abdurro'uf et al.", 2022, "ApJS", 259, "35"),
        Paper("Baillard et al.", 2011, "A&A", 532, "A74"),
        Paper("Conselice", 2003, "ApJS", 147, "1"),
        Paper("Dey et al.", 2019, "AJ", 157, "168"),
        FERRARI,
        Paper("Fitzpatrick", 1999, "PASP", 111, "63"),
        Paper("Freeman et al.", 2013, "MNRAS", 434, "282"),
        Paper("Jedrzejewski", 1987, "MNRAS", 226, "747"),
        KELLY,
        Paper("Lintott et al.", 2011, "MNRAS", 410, "166"),
        Paper("Lotz, Primack & Madau", 2004, "AJ", 128, "163"),
        Paper("Pawlik et al.", 2016, "MNRAS", 456, "3032"),
        Paper("Peth et al.", 2016, "MNRAS", 458, "963"),
        Paper("Rodriguez-Gomez et al.", 2019, "MNRAS", 483, "4140"),
        Paper("Rosa et al.", 2018, "MNRAS", 477, "L101"),
        Paper("Schlafly & Finkbeiner", 2011, "ApJ", 737, "103"),
        Paper("Schlegel, Finkbeiner & Davis", 1998, "ApJ", 500, "525"),
        Paper("Wen, Zheng & An", 2014, "ApJ", 787, "130"),
        Paper("Willett et al.", 2013, "MNRAS", 435, "2835"),
    )
}


def cite(*keys: str) -> str:
    return " and ".join(str(PAPERS[key]) for key in keys)
