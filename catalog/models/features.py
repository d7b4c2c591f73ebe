"""The numbers that a discriminant can be given, by name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Float, column, select, table

from catalog.models.packed import Ids
from catalog.models.samples import Reason, Sample, Values, in_band, look_up, screen
from catalog.runs import Run
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES, morphometry
from catalog.schema.models import mixture_score
from catalog.schema.observations import best_spectrum
from catalog.voiding import unless_flagged
from morphology.errors import InvalidInputError
from morphology.kinds import MEASUREMENT_KINDS
from morphology.models.settings import FEATURE_SETS, MAX_FEATURES, STANDARD_FEATURES
from morphology.voiding import voiding_bits

MORPHOMETRY_COLUMNS = tuple(each.name for each in morphometry.c if isinstance(each.type, Float))
SUMMARY_COLUMNS = ("redshift", "r_mag", "u_r", "g_r", *(c.name for c in best_spectrum.c if isinstance(c.type, Float)))
_SCORE = re.compile(r"pc([1-9]\d{0,2})")


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    band: str | None = None  # given for a column of morphometry

    def __post_init__(self) -> None:
        known = self.name in MORPHOMETRY_COLUMNS if self.band else self.name in SUMMARY_COLUMNS or self.component
        if not known:
            near = get_close_matches(self.name, [*MORPHOMETRY_COLUMNS, *SUMMARY_COLUMNS, *FEATURE_SETS], 1)
            raise InvalidInputError(
                f"There is no feature {str(self)!r}{f' (is it {near[0]}?)' if near else ''}. Give a set "
                f"({', '.join(FEATURE_SETS)}), a column of current_morphometry (c1, or g.c1 for one band), a score "
                "(pc1), or a colour, redshift or spectral quantity of galaxy_summary (u_r)."
            )

    @property
    def component(self) -> int | None:
        """The number of the component, if this is a score."""
        match = _SCORE.fullmatch(self.name)
        return int(match[1]) if match else None

    @property
    def is_raw(self) -> bool:
        """Whether it is a measurement that may follow the image's depth and resolution."""
        return self.band is not None and self.name not in STANDARD_FEATURES

    @property
    def lack(self) -> Reason:
        if self.component:
            return Reason(f"without a value of {self}", "Its mixture has not classified them, or withheld their class.")
        if self.name in STANDARD_FEATURES:
            way_out = (
                "Their images are too poor, or were measured by an earlier release, which `morphcat measure` mends. "
                "`FIT --features ferrari` uses the raw indices."
            )
            return Reason("without standardised indices", way_out)
        return Reason(f"without a value of {self}", "Fit other features; why_null in SQL says why a value is missing.")

    def __str__(self) -> str:
        return f"{self.band}.{self.name}" if self.band else self.name


def parse_features(names: Sequence[str], bands: Sequence[str]) -> tuple[Feature, ...]:
    """A column of morphometry that names no band stands for one feature in each of ``bands``."""
    features: list[Feature] = []
    for word in names:
        band, _, name = word.rpartition(".")
        if not band and name.lower() in MORPHOMETRY_COLUMNS:
            features += [Feature(name.lower(), each) for each in bands]
        else:
            features.append(Feature(name.lower(), band or None))
    if len(features) > MAX_FEATURES:
        raise InvalidInputError(f"That is {len(features)} features, and the limit is {MAX_FEATURES}. Give fewer.")
    return tuple(dict.fromkeys(features))


def read_features(
    connection: Connection,
    features: Sequence[Feature],
    sample: Sample,
    measurement: Run | None,
    mixture: Run | None,
    keep_flagged: bool,
    stand_ins: Mapping[str, str],
) -> tuple[Sample, NDArray[np.float64]]:
    """The galaxies that have every feature, and their values as (inputs, features)."""
    bands = list(dict.fromkeys(feature.band for feature in features if feature.band))
    if measurement is not None:
        sample = screen(connection, sample, measurement, bands, keep_flagged, stand_ins)
    input_ids = sample.input_ids
    values: Values = {}
    for band in bands:
        assert measurement is not None
        names = [feature.name for feature in features if feature.band == band]
        found = read_band(connection, measurement, stand_ins.get(band, band), names, input_ids, raw=keep_flagged)
        values |= {f"{band}.{name}": numbers for name, numbers in found.items()}
    if components := [feature.component for feature in features if feature.component]:
        assert mixture is not None
        values |= read_scores(connection, mixture, components, input_ids)
    if others := [feature.name for feature in features if str(feature) not in values]:
        values |= read_summary(connection, others, input_ids)
    table = np.column_stack([values[str(feature)] for feature in features])
    lacking: dict[Reason, NDArray[np.bool_]] = {}
    for feature in features:
        lacking[feature.lack] = lacking.get(feature.lack, False) | np.isnan(values[str(feature)])
    return sample.without(lacking), table[~np.isnan(table).any(axis=1)]


def read_band(
    connection: Connection, run: Run, band: str, names: Sequence[str], input_ids: Ids, *, raw: bool = True
) -> Values:
    """Columns of one band of a measurement run. Unless ``raw``, a value that its flags void is NaN."""
    rows, bits = RESULT_TABLES[run.kind], {} if raw else voiding_bits(MEASUREMENT_KINDS[run.kind].result)
    values = (unless_flagged(rows.c[name], rows.c.flags, bits.get(name, 0)).label(name) for name in names)
    return look_up(connection, in_band(rows, band).add_columns(*values).where(rows.c.run_id == run.run_id), input_ids)


def read_scores(connection: Connection, run: Run, components: Sequence[int], input_ids: Ids) -> Values:
    """A mixture run's scores, as pc1 and so on."""
    scores = (mixture_score.c.scores[number].label(f"pc{number}") for number in components)
    query = select(mixture_score.c.input_id, *scores).where(mixture_score.c.run_id == run.run_id)
    return look_up(connection, query, input_ids)


def read_summary(connection: Connection, names: Sequence[str], input_ids: Ids) -> Values:
    """Numeric columns of galaxy_summary."""
    summary = table("galaxy_summary", column("galaxy_id"), *map(column, names))
    query = select(galaxy.c.input_id, *(summary.c[name] for name in names)).where(galaxy.c.input_id.is_not(None))
    return look_up(connection, query.join_from(galaxy, summary, summary.c.galaxy_id == galaxy.c.galaxy_id), input_ids)
