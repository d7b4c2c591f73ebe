"""The probabilities of six Hubble classes, and the conditions in which they were read."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    classes = {"elliptical": "E", "lenticular": "S0", "sa_sb": "Sa-Sb", "sbc_scd": "Sbc-Scd", "sd_im": "Sd-Im"}
    classes["dwarf_spheroidal"] = "dSph"
    comments = {f"prob_{name}": f"Probability that its class is {word}." for name, word in classes.items()}
    comments["hubble_resolution"] = "The resolution of the appearance that was read, for `morphcat fractions`."
    comments["hubble_depth"] = "The depth of that appearance."
    for name, comment in comments.items():
        op.add_column("hubble_type", sa.Column(name, sa.REAL(), nullable=True, comment=comment))
    comment = "hubble_t in words, such as Sbc; or dSph, which has no stage."
    op.alter_column("hubble_type", "hubble_type", comment=comment)
    comment = "The most probable class: M1, M2... of a mixture, or early, late or dSph."
    op.alter_column("assignment", "class_name", comment=comment)
