"""Record which views and functions are morphcat's, starting with those of schema 0001."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

RELEASED = (
    "flag",
    "current_morphometry",
    "current_shapelets",
    "classes",
    "galaxy_summary",
    "adjusted_rand(text[],text[],bigint[])",
    "adjusted_rand_index(text,text)",
    "best_pairing(text[],text[],bigint[])",
    "compare_classes(text,text)",
    "compare_flags(text,text,text)",
    "compare_galaxies(text,text)",
    "compare_measurements(text,text,text,bigint)",
    "compare_scores(text,text)",
    "compare_settings(text,text)",
    "cone_box(double precision,double precision,double precision)",
    "cone_search(double precision,double precision,double precision)",
    "distance_modulus(double precision)",
    "dot_product(double precision[],double precision[])",
    "flag_names(integer)",
    "kpc_per_arcsec(double precision)",
    "moved_galaxies(text,text,bigint)",
    "orthogonal_rows(double precision[])",
    "principal_angles(double precision[],double precision[])",
    "refresh_best_label()",
    "refresh_best_spectrum()",
    "refresh_colour()",
    "relative_distance(real[],real[])",
    "run_named(text,text[])",
    "run_settings(text)",
    "separation_arcsec(double precision,double precision,double precision,double precision)",
    "shapelet_coefficient(double precision[],integer,integer)",
    "shapelet_energy(double precision[])",
    "shapelet_flux(double precision[])",
    "subspace_angles(text,text,integer)",
    "usable(integer)",
)


def upgrade() -> None:
    definition = op.create_table(
        "definition",
        sa.Column("name", sa.Text(), nullable=False, comment="The view, or the function with its arguments' types."),
        sa.PrimaryKeyConstraint("name", name=op.f("definition_pkey")),
        comment="The views and functions that are morphcat's own, which an upgrade replaces. All others are the user's.",
    )
    op.bulk_insert(definition, [{"name": name} for name in RELEASED])
