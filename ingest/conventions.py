"""What a survey can say of its own files. `ingest.surveys` lists the surveys."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from ingest.fetching.request import Request
    from ingest.files.headers import Header

T = TypeVar("T")

ANY_BIT = -1

Zeropoint = float | str
"""The AB magnitude of one unit in one pixel, or why it cannot be told."""


class Survey:
    """Files are often cut or rewritten, and keep only some of their cards. So every survey is asked each question in
    turn, and answers None unless it knows the cards that bear on it."""

    archive: type[Request] | None = None  # what `morphcat ingest` can ask of it
    file_names: tuple[str, ...] = ()  # patterns with the groups field, own, band and role; see `files.names.parse_name`
    band_cards: tuple[str, ...] = ()  # beside FILTER and the like
    preferred_extensions: tuple[str, ...] = ()  # among several that could be an image's PSF or noise
    outranks_standard_cards = False  # whether its zero point is right even where BUNIT or MAGZERO gives another

    def band(self, header: Header, written: str) -> str | None:
        """Our name for the filter that a card gives. ``written`` is empty if none of the usual cards does."""
        return None

    def band_of_file(self, written: str) -> str:
        """Our name for the filter in one of its ``file_names``."""
        return written.upper()

    def zeropoint_mag(self, header: Header, band: str, pixel_scale_arcsec: float) -> Zeropoint | None:
        """What its own cards say of the AB magnitude of one unit in one pixel."""
        return None

    def misfit_zeropoint(self, header: Header, pixels: Any) -> str | None:
        """Why the pixels are not those that its zero point is for."""
        return None

    def magnitude_system(self, header: Header) -> str | None:
        """AB or VEGA: that of a zero point whose header does not say."""
        return None

    def linearising(self, header: Header, sample: Callable[[], Any]) -> Callable[[Any], Any] | None:
        """What makes an image's stored values linear. ``sample`` reads some of them."""
        return None

    def weight_form(self, header: Header) -> str | None:
        """Which of `files.names.NOISES` a map holds that it calls a weight."""
        return None

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        """The bits of its flags that mean a bad pixel, and not a detection or the like.

        ``name`` is the extension's and the file's, in capitals, and ``image`` the header that the flags go with.
        """
        return None

    def has_blank_good_flags(self, flags: Header) -> bool:
        """Whether its flags are blank where a pixel is good."""
        return False

    def psf_scale_arcsec(self, psf: Header, image: Header) -> float | None:
        """The side of a pixel of a PSF whose header does not state it."""
        return None

    def misplaced_wcs(self, header: Header, shape: tuple[int, ...]) -> str | None:
        """Why an image's WCS is right in direction and scale, but wrong in position."""
        return None


def first(answers: Iterable[T | None]) -> T | None:
    return next((answer for answer in answers if answer is not None), None)
