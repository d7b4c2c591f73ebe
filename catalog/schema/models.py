"""Models, as numbers that SQL can read, and the classes they assign."""

from sqlalchemy import Boolean, Double, Table, Text

from catalog.schema.base import input_key, metadata, optional, required, run_key

assignment = Table(
    "assignment",
    metadata,
    run_key(primary_key=True),
    input_key(primary_key=True),
    required("class_name", Text, "The most probable class."),
    required("probability", Double, "Probability of that class."),
    optional("m_index", Double, "Morphometric index M_i, negative for early types; NULL for a mixture."),
    required("held_out", Boolean, "True if the model was not trained on this galaxy."),
    comment="One row per model run and input.",
)
