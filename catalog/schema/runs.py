"""Runs: the recipe behind every measurement and model."""

from sqlalchemy import BigInteger, Boolean, ForeignKey, Identity, Index, Integer, Text, Uuid, text
from sqlalchemy.dialects.postgresql import JSONB

from catalog.schema.base import key, optional, required, run_key, table, timestamp
from morphology.columns import CHECKSUM, CODE, COUNT, IDENTIFIER, SETTING, VERSION

run = table(
    "run",
    "One row per measurement run or model run.",
    key("run_id", Integer, "The run's number in this catalog.", IDENTIFIER, Identity()),
    required("name", Text, "The run's name.", IDENTIFIER, unique=True),
    required("kind", Text, "The kind of measurement or model that it makes.", CODE),
    required("settings", JSONB, "Every setting, defaults included.", SETTING),
    required("algorithm_version", Text, "Changes whenever a release would give other numbers.", VERSION),
    required(
        "libraries", JSONB, "Versions of morphcat, Python and the numerical libraries when the run began.", VERSION
    ),
    optional("seed", BigInteger, "Seed of the random numbers; NULL for a measurement run.", SETTING),
    required("is_current", Boolean, "True for the run of its kind that the views show.", server_default="false"),
    timestamp("created_at", "When the run began."),
    required("was_shown", Boolean, "True once the views have shown it.", server_default="false"),
    Index("run_current_idx", "kind", unique=True, postgresql_where=text("is_current")),
)

run_dependency = table(
    "run_dependency",
    "Which runs each run was made from. A run that another needs cannot be deleted.",
    run_key(primary_key=True),
    key("needs_run_id", Integer, "The run whose rows it read.", IDENTIFIER, ForeignKey("run.run_id")),
)

definition = table(
    "definition",
    "The views and functions that are morphcat's own, which an upgrade replaces. All others are the user's.",
    key("name", Text, "The view, or the function with its arguments' types.", IDENTIFIER),
)

catalog_identity = table(
    "catalog_identity",
    "One row, by which a backup knows its catalog. A restored copy gets an ID of its own.",
    required(
        "catalog_id",
        Uuid,
        "This catalog's own ID.",
        IDENTIFIER,
        primary_key=True,
        server_default=text("gen_random_uuid()"),
    ),
    optional("restored_from", Text, "SHA-256 of the manifest of the backup that it was restored from.", CHECKSUM),
)

run_tally = table(
    "run_tally",
    "Changes in the number of inputs that each run has results for, kept by triggers. Their sum is the number.",
    run_key(index=True),
    required("inputs", BigInteger, "How many inputs the run gained or, if negative, lost.", COUNT),
)
