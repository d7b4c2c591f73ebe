"""An index that holds morphometry's flags, which most queries of galaxy_summary read."""

from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.create_index("morphometry_flags_idx", "morphometry", ["run_id", "input_id", "band", "flags"])
