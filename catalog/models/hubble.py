"""The Hubble model as a run: the one that is shipped, or one that has learnt a user's own stages."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ARRAY, Connection, Integer, case, func, literal, literal_column, select

from catalog.bulk import upsert
from catalog.messages import log
from catalog.models import describing
from catalog.models.base import Answer, Fitted, Model, Plan, source_run
from catalog.models.features import read_summary
from catalog.models.labels import ADD_LABELS, TYPES, read_stages, type_columns
from catalog.models.packed import Ids, among, in_batches, places_of
from catalog.models.samples import MAIN_BAND, Reason, Sample, choose_bands, in_band, look_up, screen
from catalog.models.stored import Rows, record_of, replace_rows, rows_of, score_rows
from catalog.reading import read_columns, read_ids
from catalog.runs import Run
from catalog.schema import models as tables
from catalog.schema.base import description_of
from catalog.schema.measurements import RESULT_TABLES
from morphology.hubble.flags import HubbleFlag
from morphology.hubble.model import LATE_ABOVE, HubbleModel, shipped_model
from morphology.hubble.result import DWARF, DWARF_NAME, FEATURE_COUNT, NOISE, PROBABILITIES, RESOLUTION, HubbleTypes
from morphology.models.errors import NotEnoughDataError
from morphology.models.scores import stage_scores, stratified_folds
from morphology.models.settings import HubbleSettings
from morphology.topics import Topic

MOST_TRAINED = 50_000  # galaxies; more would not move so few fitted numbers
_NO_TYPE = {flag: Reason(f"flagged {flag.name}", flag.meaning) for flag in HubbleFlag if flag.rules_out}
_SHOWN = ("hubble_t", "hubble_t_err", "hubble_type", "prob_late", "prob_edge_on", "prob_barred", "prob_disturbed")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StoredHubble(Model):
    kind = "hubble"
    purpose = "Learn Hubble stages from your own T-types. `morphcat classify hubble` needs none."
    Settings = HubbleSettings
    measurement_kind = "appearance"
    is_shipped = True
    stages: ClassVar = {"Hubble types": None}
    recorded = ("fit.galaxies",)
    own_tables = (tables.hubble_parameter,)
    summary: ClassVar = {
        name: (tables.hubble_type.c[name], description_of(tables.hubble_type.c[name]).meaning)
        for name in (*_SHOWN, *PROBABILITIES, "hubble_flags")
    }
    topic = Topic.HUBBLE_TYPE
    results: ClassVar = {
        "Types": """
            SELECT hubble_type AS type, count(*) AS galaxies, avg(hubble_t_err) AS mean_error,
                count(t_type) AS with_visual_t, avg(t_type) AS mean_visual_t
            FROM hubble_type JOIN galaxy g USING (input_id)
            LEFT JOIN best_label b ON b.galaxy_id = g.galaxy_id AND abs(t_type) < 'infinity'
            WHERE run_id = :run AND hubble_type IS NOT NULL GROUP BY hubble_type ORDER BY min(hubble_t)
        """,
        "Out-of-fold scores, in {folds} folds": """
            SELECT name AS score, value FROM run_score WHERE run_id = :run AND topic = 'validation' ORDER BY name
        """,
        "Against the visual stages of galaxies that it was not trained on": """
            SELECT name AS score, value FROM run_score WHERE run_id = :run AND topic = 't_type' ORDER BY name
        """,
        "Classes, with mean properties": describing.CLASS_MEANS,
    }
    differences: ClassVar = {"Hubble stages, B - A": "compare_stages"}

    settings: HubbleSettings
    model: HubbleModel

    def __repr__(self) -> str:
        return f"<Hubble model {self.run.name!r}>"

    @property
    def bands(self) -> tuple[str, ...]:
        return self.settings.bands or (MAIN_BAND,)

    @classmethod
    def shipped(cls, connection: Connection, measurement: Run) -> Plan:
        model = shipped_model()
        identity = json.dumps([model.digest, measurement.settings, measurement.algorithm_version], sort_keys=True)
        scores = score_rows("fit", {"galaxies": model.parameters["trained_on"].size})
        fitted = Fitted(_rows(model, scores), np.empty(0, np.int64), {}, _names_seen(model))
        settings = HubbleSettings(measurement=measurement.name)
        return Plan(settings, [np.frombuffer(identity.encode(), np.uint8)], lambda: fitted, measurement)

    @classmethod
    def plan(cls, connection: Connection, settings: HubbleSettings, sample: Sample) -> Plan:
        from morphology.hubble.training import FEWEST_GALAXIES

        source = source_run(connection, settings.measurement, cls.measurement_kind)
        choose_bands(connection, source, sample, settings.bands, (), cls.kind)
        (band,) = settings.bands or (MAIN_BAND,)
        sample = screen(connection, sample, source, [band], keep_flagged=True)
        stages = read_stages(connection, settings.labels, sample.input_ids, only=True)
        labelled = Sample(sample.input_ids[~np.isnan(stages)]).some(MOST_TRAINED)
        features, flags, _ = _read(connection, source, band, labelled)
        typed = np.isfinite(shipped_model().predict(features, flags).t)
        ids, features, flags = labelled[typed], features[typed], flags[typed]
        if len(ids) < (fewest := ceil(FEWEST_GALAXIES * settings.folds / (settings.folds - 1))):  # enough for each fold
            raise NotEnoughDataError(
                f"A Hubble model needs at least {fewest} galaxies with a T-type and an image that can be typed, and "
                f"there are {len(ids):,}. {ADD_LABELS} `morphcat classify {cls.kind}` needs none."
            )
        log.info("%s %s have a T-type and an image that can be typed.", sample.account(), f"{len(ids):,}")
        stages, settings = stages[places_of(sample.input_ids, ids)], replace(settings, measurement=source.name)
        base = np.frombuffer(shipped_model().digest.encode(), np.uint8)
        return Plan(
            settings, [ids, stages, features, base], partial(_fit, settings, ids, features, flags, stages), source
        )

    @classmethod
    def load(cls, connection: Connection, run: Run) -> Self:
        rows = rows_of(connection, tables.hubble_parameter, run)
        model = HubbleModel({row.parameter: np.array(row.numbers, np.float32).reshape(row.shape) for row in rows})
        return cls(run=run, settings=HubbleSettings.of(run.settings), model=model)

    def classify(self, connection: Connection, measurement: Run | None, sample: Sample) -> Sample:
        assert measurement is not None
        sample = screen(connection, sample, measurement, self.bands, True, self.stand_ins)
        rows, band = tables.hubble_type.c, self.stand_ins.get(self.bands[0], self.bands[0])
        # One that had no type, or one from its former main band, is tried again.
        with_rows = select(rows.input_id).where(rows.run_id == self.run.run_id)
        tried = np.intersect1d(read_ids(connection, with_rows), sample.input_ids)

        def predict(reader: Connection, ids: Ids) -> tuple[Ids, dict[str, NDArray[Any]]]:
            features, flags, bands = _read(reader, measurement, band, ids)
            with np.errstate(over="ignore"):  # a damaged row has no type
                seen = {
                    "hubble_resolution": np.exp(features[:, RESOLUTION]),
                    "hubble_depth": np.exp(-features[:, NOISE]),
                }
            return ids, _columns(self.model.predict(features, flags)) | seen | {"hubble_band": bands}

        def answers() -> Iterator[Answer]:
            for ids, columns in in_batches(connection, predict, np.sort(sample.input_ids), "Hubble types"):
                again, typed = np.isin(ids, tried), columns["hubble_type"].astype(bool)
                retried, new = ({name: each[which] for name, each in columns.items()} for which in (again, ~again))
                if again.any():
                    upsert(
                        connection, tables.hubble_type, {"run_id": self.run.run_id, "input_id": ids[again], **retried}
                    )
                reasons = {reason: ids[columns["hubble_flags"] & flag.value != 0] for flag, reason in _NO_TYPE.items()}
                classes = type_columns(columns["prob_late"][typed])
                dwarfs = np.isnan(classes["probability"])
                classes["class_name"][dwarfs] = DWARF_NAME
                classes["probability"][dwarfs] = columns[PROBABILITIES[DWARF]][typed][dwarfs]
                yield Answer(ids[typed], classes, {tables.hubble_type: (ids[~again], new)}, reasons)

        return self.store(connection, sample, answers())

    def describe(self, connection: Connection, measurement: Run | None, input_ids: Ids) -> None:
        known = read_summary(connection, describing.PROPERTIES, input_ids)
        known["t_type"] = read_stages(connection, self.settings.labels, input_ids)
        rows, classes = tables.hubble_type.c, tables.assignment.c
        same = (classes.run_id == rows.run_id) & (classes.input_id == rows.input_id)
        unseen = select(rows.input_id, rows.hubble_t, rows.hubble_t_err).join(tables.assignment, same)
        t, t_err = look_up(
            connection, unseen.where(rows.run_id == self.run.run_id, classes.held_out), input_ids
        ).values()
        replace_rows(
            connection, tables.run_score, self.run, score_rows("t_type", stage_scores(known["t_type"], t, t_err))
        )
        own = select(rows.input_id, rows.prob_late).where(rows.run_id == self.run.run_id)
        late = look_up(connection, own, input_ids)["prob_late"]
        chances = {"early": np.nan_to_num(1 - late), "late": np.nan_to_num(late), DWARF_NAME: np.isnan(late) * 1.0}
        targets = {describing.EARLY_LATE: np.round(late)}
        describing.store_classes(connection, self, measurement, input_ids, chances, known, targets)

    def try_out(self, connection: Connection) -> NDArray[np.float32]:
        return HubbleModel.from_json(self.model.to_json()).parameters["stage"]

    def warnings(self, connection: Connection) -> list[str]:
        rows, names = tables.training_row.c, np.array(record_of(connection, self.run).trained_names or [])
        twice = select(func.count()).where(
            rows.run_id == self.run.run_id, among(func.name_digest(rows.trained_name), names)
        )
        if not (count := connection.scalar(twice)):
            return []
        return [
            f"The shipped network had already seen {count:,} of its galaxies, so the out-of-fold scores flatter it."
        ]


def _read(connection: Connection, run: Run, band: str, input_ids: Ids) -> tuple[NDArray[Any], ...]:
    """The features, flags and band's name of inputs that have the band. NULL or damaged features come as NaN."""
    table = RESULT_TABLES[run.kind]
    rows = table.c
    query = in_band(table, band).add_columns(
        rows.flags,
        rows.band,
        case(
            (func.array_length(rows.features, 1) == FEATURE_COUNT, rows.features),
            else_=func.array_fill(literal_column("'NaN'::real"), literal([FEATURE_COUNT], ARRAY(Integer))),
        ).label("features"),
    )
    wanted = among(query.selected_columns.input_id, input_ids)
    found = read_columns(connection, query.where(rows.run_id == run.run_id, wanted))
    order = places_of(found["input_id"], input_ids)
    features = found["features"].reshape(-1, FEATURE_COUNT)[order]
    return features, found["flags"][order], found["band"][order]


def _columns(types: HubbleTypes) -> dict[str, NDArray[Any]]:
    shown = (
        types.t,
        types.t_err,
        types.names,
        types.prob_late,
        types.prob_edge_on,
        types.prob_barred,
        types.prob_disturbed,
    )
    likeness = dict(zip(tables.LIKENESS_COLUMNS, types.likeness.T, strict=True))
    return (
        dict(zip((*_SHOWN, *PROBABILITIES), (*shown, *types.classes.T), strict=True))
        | {"hubble_flags": types.flags}
        | likeness
    )


def _fit(settings: HubbleSettings, ids: Ids, features: NDArray, flags: NDArray, stages: NDArray[np.float64]) -> Fitted:
    from morphology.hubble.training import fit_hubble

    is_late = stages > LATE_ABOVE
    fold = stratified_folds(is_late, settings.folds, np.random.default_rng(settings.seed))
    t, t_err = np.empty((2, len(ids)))
    for held in fold == np.unique(fold)[:, None]:
        unseen = fit_hubble(features[~held], flags[~held], stages[~held], settings.seed).predict(
            features[held], flags[held]
        )
        t[held], t_err[held] = unseen.t, unseen.t_err
    model = fit_hubble(features, flags, stages, settings.seed)
    scores = score_rows("fit", {"galaxies": len(ids), "early": (~is_late).sum(), "late": is_late.sum()})
    scores += score_rows("validation", stage_scores(stages, t, t_err))
    taught = {"visual_type": TYPES[is_late.astype(int)], "fold": fold + 1, "taught_t": stages, "out_of_fold_t": t}
    return Fitted(_rows(model, scores), ids, {tables.training_row: taught}, _names_seen(model))


def _rows(model: HubbleModel, scores: Rows) -> dict[Any, Rows]:
    arrays = [
        {"parameter": name, "shape": list(values.shape), "numbers": values.ravel()}
        for name, values in model.parameters.items()
    ]
    return {tables.hubble_parameter: arrays, tables.run_score: scores}


def _names_seen(model: HubbleModel) -> list[str]:
    """The usual spellings of the names of the galaxies that its network learnt from."""
    numbers = model.parameters["trained_on"].astype(int).tolist()
    return sorted(
        {f"PGC{space}{number:0{digits}d}" for number in numbers for space in ("", " ") for digits in (1, 6, 7)}
    )
