"""Setting a run's classes against what it was not given: spectra, visual labels and the conditions of observation.

These rows are rewritten when an identical fit is asked for again, and when they are shown after the labels changed.
"""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Integer, Text, case, cast, func, select, text

from catalog.models.base import Model
from catalog.models.features import read_band, read_summary
from catalog.models.packed import Ids
from catalog.models.samples import Values
from catalog.models.stored import Rows, replace_rows
from catalog.runs import Run
from catalog.schema import models as tables
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from catalog.schema.observations import best_label, visual_label
from morphology.models.null_test import null_test
from morphology.models.settings import FERRARI_FEATURES

PROPERTIES = (
    *("redshift", "r_mag", "u_r", "g_r", "t_type"),
    *("velocity_dispersion", "log_mass", "log_ssfr", "d4000", "h_delta_a", "h_alpha_ew", "age_gyr", "eclass"),
    *(*FERRARI_FEATURES, "sersic_n", "sersic_re_arcsec", "q"),
)
EARLY_LATE = "early/late"
TABLES = (tables.run_score, tables.class_property, tables.class_label, tables.class_stage, tables.null_score)
"""The tables without a row per galaxy that every kind fills."""

# What has been committed, or NULL if this transaction has itself written.
_MOMENT = "SELECT pg_current_snapshot()::text WHERE pg_current_xact_id_if_assigned() IS NULL"
_MEAN = "max(mean) FILTER (WHERE property = '{0}') AS {0}".format
CLASS_MEANS = f"""
    SELECT class_name AS class, coalesce(members, 0) AS galaxies, u_r, sersic_n, velocity_dispersion, d4000
    FROM (SELECT class_name, count(*) AS members FROM classes WHERE run_id = :run GROUP BY 1) AS counts
    FULL JOIN (
        SELECT class_name, {", ".join(map(_MEAN, ("u_r", "sersic_n", "velocity_dispersion", "d4000")))}
        FROM class_property WHERE run_id = :run GROUP BY 1
    ) AS means USING (class_name)
    ORDER BY class_name
"""


def store_classes(
    connection: Connection,
    model: Model,
    measurement: Run | None,
    input_ids: Ids,
    probabilities: Values,
    properties: Values,
    targets: Values,
) -> Values:
    """Store the classes' mean properties, label counts and null tests, and return the conditions that were tested.

    Each target is 1 for a member, 0 for any other galaxy, and NaN for one that takes no part.
    """
    replace_rows(connection, tables.class_property, model.run, _mean_properties(probabilities, properties))
    _store_label_counts(connection, model.run)
    bands = [model.stand_ins.get(band, band) for band in model.bands]
    conditions = read_conditions(connection, measurement, bands, input_ids, properties["redshift"])
    rows = []
    for target, membership in targets.items():
        known = ~np.isnan(membership)
        theirs = {name: values[known] for name, values in conditions.items()}
        results = null_test(theirs, membership[known] == 1, model.settings.seed)
        rows += [{"target": target, **asdict(result)} for result in results]
    replace_rows(connection, tables.null_score, model.run, rows)
    replace_rows(connection, tables.description, model.run, [{"digest": digest(connection, model.run)}])
    return conditions


def digest(connection: Connection, run: Run) -> str:
    """Changes with any visual label, and with the number of galaxies that a run has classified."""
    classes = select(func.count()).where(tables.assignment.c.run_id == run.run_id)
    return f"{_digest_of_labels(connection)} {connection.scalar(classes)}"


def _digest_of_labels(connection: Connection) -> str:
    """It reads every label, and a report asks ten times, so a connection keeps it until anyone has written anything."""
    moment = connection.scalar(text(_MOMENT))
    if moment is None or connection.info.get("labels", [None])[0] != moment:
        labels = func.sum(func.hashtextextended(cast(func.row(*visual_label.c), Text), 0))
        connection.info["labels"] = moment, str(connection.scalar(select(labels)))
    return connection.info["labels"][1]


def _mean_properties(probabilities: Values, properties: Values) -> Rows:
    for quantity, values in properties.items():
        known = np.isfinite(values)
        values = values[known]
        for name, probability in probabilities.items():
            weights = probability[known]
            if (members := weights.sum()) >= 0.5:
                mean = weights @ values / members
                spread = np.sqrt(weights @ (values - mean) ** 2 / members)
                yield {"class_name": name, "property": quantity, "galaxies": members, "mean": mean, "stddev": spread}


def _store_label_counts(connection: Connection, run: Run) -> None:
    assignment = tables.assignment
    t_type = case((func.abs(best_label.c.t_type) < 1e9, best_label.c.t_type))  # SQL may have stored any float
    stage = cast(func.floor(t_type + 0.5), Integer).label("t_type")
    for table, labels, keys, known in (
        (tables.class_label, visual_label, [visual_label.c.source, visual_label.c.label], visual_label.c.label),
        (tables.class_stage, best_label, [stage], t_type),
    ):
        query = (
            select(assignment.c.class_name, *keys, func.count().label("galaxies"))
            .join_from(assignment, galaxy, galaxy.c.input_id == assignment.c.input_id)
            .join(labels, labels.c.galaxy_id == galaxy.c.galaxy_id)
            .where(assignment.c.run_id == run.run_id, known.is_not(None))
            .group_by(assignment.c.class_name, *keys)
        )
        replace_rows(connection, table, run, [row._asdict() for row in connection.execute(query)])


def read_conditions(
    connection: Connection, measurement: Run | None, bands: Sequence[str], input_ids: Ids, redshift: NDArray[np.float64]
) -> Values:
    """Redshift, and the seeing and S/N that a measurement run found in the middle band, or else the summary's."""
    names = ["psf_fwhm_arcsec", "snr"]
    if measurement is None or not set(names) <= set(RESULT_TABLES[measurement.kind].c.keys()):
        found = read_summary(connection, names, input_ids)
    else:
        found = read_band(connection, measurement, bands[len(bands) // 2], names, input_ids)
    return {"redshift": redshift, "seeing": found["psf_fwhm_arcsec"], "snr": found["snr"]}
