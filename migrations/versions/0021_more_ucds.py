"""A UCD for every column. They live in column_facts, which is rebuilt round every revision."""

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    pass
