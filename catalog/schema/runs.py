"""Runs: the recipe behind every measurement and model."""

from sqlalchemy import BigInteger, Boolean, ForeignKey, Identity, Index, Integer, Table, Text, Uuid, text
from sqlalchemy.dialects.postgresql import JSONB

from catalog.schema.base import metadata, optional, required, run_key, timestamp

run = Table(
    "run",
    metadata,
    required("run_id", Integer, "The run's number in this catalog.", Identity(), primary_key=True),
    required("name", Text, "The run's name.", unique=True),
    required("kind", Text, "The kind of measurement or model that it makes."),
    required("settings", JSONB, "Every setting, defaults included."),
    required("algorithm_version", Text, "Changes whenever a release would give other numbers."),
    required("libraries", JSONB, "Versions of morphcat, Python and the numerical libraries when the run began."),
    optional("seed", BigInteger, "Seed of the random numbers; NULL for a measurement run."),
    required("is_current", Boolean, "True for the run of its kind that the views show.", server_default="false"),
    timestamp("created_at", "When the run began."),
    required("was_shown", Boolean, "True once the views have shown it.", server_default="false"),
    Index("run_current_idx", "kind", unique=True, postgresql_where=text("is_current")),
    comment="One row per measurement run or model run.",
)

run_dependency = Table(
    "run_dependency",
    metadata,
    run_key(primary_key=True),
    required("needs_run_id", Integer, "The run whose rows it read.", ForeignKey("run.run_id"), primary_key=True),
    comment="Which runs each run was made from. A run that another needs cannot be deleted.",
)

definition = Table(
    "definition",
    metadata,
    required("name", Text, "The view, or the function with its arguments' types.", primary_key=True),
    comment="The views and functions that are morphcat's own, which an upgrade replaces. All others are the user's.",
)

catalog_identity = Table(
    "catalog_identity",
    metadata,
    required("catalog_id", Uuid, "This catalog's own ID.", primary_key=True, server_default=text("gen_random_uuid()")),
    optional("restored_from", Text, "SHA-256 of the manifest of the backup that it was restored from."),
    comment="One row, by which a backup knows its catalog. A restored copy gets an ID of its own.",
)

run_tally = Table(
    "run_tally",
    metadata,
    run_key(index=True),
    required("inputs", BigInteger, "How many inputs the run gained or, if negative, lost."),
    comment="Changes in the number of inputs that each run has results for, kept by triggers. Their sum is the number.",
)
