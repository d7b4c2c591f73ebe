"""What M_i follows: Hubble stage, S/N, age and velocity dispersion (Ferrari et al., sections VII and VIII)."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row

from catalog.models.features import read_summary
from catalog.models.labels import read_stages
from catalog.models.samples import Ids
from catalog.models.saving import TYPES, replace_rows, set_scores
from catalog.models.stored import StoredDiscriminant
from catalog.schema.models import index_trend
from jobs.modelling import describing
from morphology.models.trends import dispersion_at_re8, running_quartiles, spearman, theil_sen

FEWEST_IN_A_TREND = 10


def describe_discriminant(
    connection: Connection, model: StoredDiscriminant, measurement: Row[Any] | None, ids: Ids, values: NDArray
) -> None:
    run = model.run
    m_index, late = model.discriminant.m_index(values), model.discriminant.probability_late(values)
    properties = read_summary(connection, (*describing.PROPERTIES, "psf_fwhm_arcsec", "snr"), ids)
    conditions: describing.Values = {
        "redshift": properties["redshift"],
        "seeing": properties.pop("psf_fwhm_arcsec"),
        "snr": properties.pop("snr"),
    }
    if measurement is not None:
        bands = [feature.band for feature in model.features if feature.band]
        conditions = describing.read_conditions(connection, measurement, bands, ids, properties["redshift"])
    properties["t_type"] = read_stages(connection, model.settings.labels, ids)
    properties["m_index"] = m_index
    properties["sigma_re8"] = dispersion_at_re8(properties["velocity_dispersion"], properties["sersic_re_arcsec"])

    describing.store_properties(connection, run, list(TYPES), np.column_stack([1 - late, late]), properties)
    describing.store_label_counts(connection, run)
    describing.store_null_test(connection, run, conditions, {describing.EARLY_LATE: (m_index > 0).astype(float)})
    _store_trends(connection, run, {**properties, "snr": conditions["snr"]})


def _store_trends(connection: Connection, run: Row[Any], quantities: describing.Values) -> None:
    pairs = [("snr", "m_index"), *(("m_index", y) for y in ("t_type", "age_gyr", "sigma_re8", "eclass", "d4000"))]
    bins, correlations, line = [], {}, {}
    for x_name, y_name in pairs:
        known = np.isfinite(quantities[x_name] + quantities[y_name])
        x, y = quantities[x_name][known], quantities[y_name][known]
        if len(x) < FEWEST_IN_A_TREND or not np.ptp(x) or not np.ptp(y):
            continue
        correlations[x_name if y_name == "m_index" else y_name] = spearman(x, y)
        for number, part in enumerate(running_quartiles(x, y), start=1):
            bins.append({"x": x_name, "y": y_name, "bin": number, **asdict(part)})
        if y_name == "t_type":
            line = {"galaxies": len(x), **asdict(theil_sen(x, y, run.seed))}
    replace_rows(connection, index_trend, run, bins)
    set_scores(connection, run, "correlation", correlations)
    set_scores(connection, run, "t_type", line)
