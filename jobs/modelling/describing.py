"""Setting a run's classes against what it was not given: spectra, visual labels and the conditions of observation.

These rows are rewritten when an identical fit is asked for again, so that later spectra and labels are counted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Integer, Row, cast, func, select

from catalog.models.features import read_band
from catalog.models.samples import Ids
from catalog.models.saving import replace_rows
from catalog.schema import models as tables
from catalog.schema.galaxies import galaxy
from catalog.schema.observations import best_label, visual_label
from morphology.models.null_test import null_test
from morphology.models.settings import FERRARI_FEATURES

Values = Mapping[str, NDArray[np.float64]]

PROPERTIES = (
    *("redshift", "r_mag", "u_r", "g_r", "t_type"),
    *("velocity_dispersion", "log_mass", "log_ssfr", "d4000", "h_delta_a", "h_alpha_ew", "age_gyr", "eclass"),
    *(*FERRARI_FEATURES, "sersic_n", "sersic_re_arcsec", "q"),
)
EARLY_LATE = "early/late"


def store_properties(
    connection: Connection, run: Row[Any], names: Sequence[str], probabilities: NDArray[np.float64], properties: Values
) -> None:
    rows = []
    for quantity, values in properties.items():
        known = np.isfinite(values)
        values = values[known]
        for name, weights in zip(names, probabilities[known].T, strict=True):
            if (members := weights.sum()) >= 0.5:
                mean = weights @ values / members
                spread = np.sqrt(weights @ (values - mean) ** 2 / members)
                row = {"class_name": name, "property": quantity, "galaxies": members}
                rows.append(row | {"mean": mean, "stddev": spread})
    replace_rows(connection, tables.class_property, run, rows)


def store_label_counts(connection: Connection, run: Row[Any]) -> None:
    assignment = tables.assignment
    stage = cast(func.floor(best_label.c.t_type + 0.5), Integer).label("t_type")
    for table, labels, keys, known in (
        (tables.class_label, visual_label, [visual_label.c.source, visual_label.c.label], visual_label.c.label),
        (tables.class_stage, best_label, [stage], best_label.c.t_type),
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
    connection: Connection, measurement: Row[Any], bands: Sequence[str], input_ids: Ids, redshift: NDArray[np.float64]
) -> Values:
    """Redshift, and the seeing and S/N that a measurement run found in r, or else in the first of ``bands``."""
    found = read_band(connection, measurement, "r" if "r" in bands else bands[0], ["psf_fwhm_arcsec", "snr"], input_ids)
    return {"redshift": redshift, "seeing": found["psf_fwhm_arcsec"], "snr": found["snr"]}


def store_null_test(connection: Connection, run: Row[Any], conditions: Values, targets: Values) -> None:
    """Each target is 1 for a member, 0 for any other galaxy, and NaN for one that takes no part."""
    rows = []
    for target, membership in targets.items():
        known = ~np.isnan(membership)
        results = null_test(
            {name: values[known] for name, values in conditions.items()}, membership[known] == 1, run.seed
        )
        rows += [{"target": target, **asdict(result)} for result in results]
    replace_rows(connection, tables.null_score, run, rows)
