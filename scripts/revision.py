"""Draft the next revision from the difference between the declared tables and the migrated ones.

Usage: python -m scripts.revision NAME. Read the draft: Alembic sees neither a rename nor a change to a CHECK.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from alembic.autogenerate import produce_migrations, render_python_code
from alembic.migration import MigrationContext

from catalog import Catalog, versions
from catalog.schema import metadata

_DRAFT = '''"""{title}."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "{number}"
down_revision = "{last}"


def upgrade() -> None:
{steps}
'''


@contextmanager
def scratch_catalog() -> Iterator[Catalog]:
    with TemporaryDirectory() as home:
        catalog = Catalog(home)
        try:
            versions.upgrade(catalog.engine)
            yield catalog
        finally:
            catalog.stop()


def draft(name: str) -> Path:
    # The views may read columns that no revision has added yet.
    with mock.patch("catalog.rebuilding.install_definitions"), scratch_catalog() as new, new.engine.begin() as database:
        changes = produce_migrations(MigrationContext.configure(database), metadata).upgrade_ops
    steps = "\n".join(line for line in render_python_code(changes).splitlines() if "# ###" not in line)
    last = versions.known_revisions()[-1]
    number = f"{int(last) + 1:04d}"
    path = Path(__file__).resolve().parents[1] / "migrations" / "versions" / f"{number}_{name}.py"
    path.write_text(_DRAFT.format(title=name.replace("_", " ").capitalize(), number=number, last=last, steps=steps))
    for tidy in (["check", "--fix"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *tidy, "--quiet", path])
    return path


if __name__ == "__main__":
    print(draft(sys.argv[1]))
