"""One galaxy from an archive, with no catalog."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ingest.store import NewGalaxy
from ingest.surveys import archive_named


def fetch_one(target: str, survey: str = "legacy", **options: Any) -> NewGalaxy:
    """The galaxy of a name or of "RA DEC", with options as `ingest` takes them. Its downloads are not kept.

    Raises MorphcatError, with the cause, if it cannot be had.
    """
    request = archive_named(survey).for_targets([target], **options)
    with TemporaryDirectory(prefix="morphcat-") as folder:
        return request.fetch_one(Path(folder))
