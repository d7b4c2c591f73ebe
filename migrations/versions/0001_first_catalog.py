"""The first catalog."""

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    from catalog.schema import metadata

    metadata.create_all(op.get_bind())
