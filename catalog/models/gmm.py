"""Kelly & McKay's analysis as a run: a basis for the shapelet coefficients, then a mixture of Gaussians."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count, product
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, Table, select

from catalog.messages import log
from catalog.models import describing
from catalog.models.base import Answer, Fitted, Model, Plan, require, source_run
from catalog.models.coefficients import measured_order, read_vectors
from catalog.models.features import read_scores, read_summary
from catalog.models.labels import TYPES, read_types
from catalog.models.packed import Ids, in_batches
from catalog.models.samples import Reason, Sample, choose_bands, look_up, screen
from catalog.models.stored import Rows, as_rows, replace_rows, rows_of, score_rows, scores_of
from catalog.runs import Run
from catalog.schema import models as tables
from morphology.errors import InvalidInputError
from morphology.models import colour, mixture, noise
from morphology.models.basis import Basis, Clip, Moments, independent_components, principal_components
from morphology.models.errors import NotEnoughDataError
from morphology.models.gaussians import GaussianClasses, Noise
from morphology.models.scores import subsample, type_scores
from morphology.models.settings import DEFAULT_BANDS, MAX_COEFFICIENTS, USUAL_COMPONENTS, MixtureSettings
from morphology.shapelets.coefficients import coefficient_count

UNNORMALISABLE = Reason("without coefficients, positive flux or a size to normalise by")
DROWNED = Reason("too noisy to tell the classes apart", "Only deeper images can.")
UNRESOLVED = Reason("less resolved than any galaxy it was fitted on", "`FIT` fits a mixture that includes them.")
RESOLVED_MARGIN = 0.9  # on the least resolved of its sample, which is not the least that such a sample could hold
FEWEST_LABELS = 3  # in a class, for their majority to give its type
SERSIC_DIVIDE = 2.5
SCORES_DESCRIBED = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StoredMixture(Model):
    """Arrays of coefficients end in (bands, coefficients), with the bands in the order of ``settings.bands``."""

    kind = "gmm"
    purpose = "Find classes without labels: a mixture of Gaussians on components of the shapelets."
    Settings = MixtureSettings
    measurement_kind = "shapelets"
    stages: ClassVar = {"mixture": None, "paper's mixture": "kelly"}
    recorded = (
        *("fit.galaxies", "fit.left_out", "fit.clipped", "fit.in_mixture", "fit.dimensions", "fit.classes"),
        *("fit.posterior", "fit.hit_cap", "fit.share_above_0.9", "fit.share_below_0.6"),
    )
    own_tables = (
        *(tables.component, tables.component_band, tables.mixture_candidate, tables.mixture_noise),
        *(tables.class_morphology, tables.mixture_class, tables.colour_class),
    )
    summary: ClassVar = {
        "gmm_class": (tables.assignment.c.class_name, "Most probable class in the current mixture."),
        "gmm_probability": (tables.assignment.c.probability, "Probability of gmm_class."),
        "gmm_withheld": (tables.withheld.c.reason, "Why the current mixture gave a measured galaxy no class."),
    }
    results: ClassVar = {
        "Number of classes": """
            SELECT classes, value::integer AS dimensions, bic, posterior FROM mixture_candidate
            JOIN run_score USING (run_id) WHERE run_id = :run AND name = 'dimensions' ORDER BY classes
        """,
        "Classes, with mean properties": f"""
            SELECT class_name AS class, broad_type AS type, typed_by, weight, means.* FROM mixture_class
            LEFT JOIN ({describing.CLASS_MEANS}) AS means ON class = class_name WHERE run_id = :run ORDER BY position
        """,
    }
    details: ClassVar = {
        "Components": """
            SELECT component, energy_share, variance_share, string_agg(band, ',' ORDER BY place) AS bands,
                array_agg(round(flux_ratio::numeric, 3)::float8 ORDER BY place) AS flux_ratios,
                array_agg(round(energy_ratio::numeric, 3)::float8 ORDER BY place) AS energy_ratios
            FROM component JOIN component_band USING (run_id, component) JOIN run USING (run_id)
            JOIN jsonb_array_elements_text(settings -> 'bands') WITH ORDINALITY AS bands (name, place)
            ON bands.name = band WHERE run_id = :run GROUP BY 1, 2, 3 ORDER BY 1
        """
    }
    differences: ClassVar = {"Angles between the subspaces": "subspace_angles"}

    settings: MixtureSettings  # with the dimensions and components that the fit arrived at
    basis: Basis
    class_names: tuple[str, ...]
    classes: GaussianClasses  # on the leading scores
    mean_morphologies: NDArray[np.float64]  # one for each class
    blue_and_red: GaussianClasses | None  # the quadratic discriminant of u - r, if there were colours
    noise_shape: NDArray[np.float64] | None  # of the leading scores; the first release fitted without noise
    least_resolved: float

    def probabilities(
        self, scores: NDArray[np.float64], noise_levels: NDArray[np.float64] | None = None
    ) -> NDArray[np.float64]:
        """(galaxies, classes), from scores on the basis and each galaxy's noise_level, if that is to count."""
        return self.classes.probabilities(scores[:, : self.settings.dimensions], self._noise(noise_levels))

    def _noise(self, levels: NDArray[np.float64] | None) -> Noise | None:
        return None if levels is None or self.noise_shape is None else Noise(levels, self.noise_shape)

    def __repr__(self) -> str:
        return f"<Mixture {self.run.name!r} of {', '.join(self.class_names)}>"

    @classmethod
    def plan(cls, connection: Connection, settings: MixtureSettings, sample: Sample) -> Plan:
        source = source_run(connection, settings.measurement, cls.measurement_kind)
        bands = choose_bands(connection, source, sample, settings.bands, DEFAULT_BANDS, cls.kind)
        measured = measured_order(connection, source)
        order = measured if settings.order is None else settings.order
        if order > measured:
            raise InvalidInputError(f"--order is {order}, and run {source.name!r} reaches only {measured}. Lower it.")
        if (length := len(bands) * coefficient_count(order)) > MAX_COEFFICIENTS:
            raise InvalidInputError(
                f"Order {order} in {len(bands)} bands gives {length:,} coefficients, and the limit is "
                f"{MAX_COEFFICIENTS:,}. Use a lower --order or fewer --bands."
            )
        # Some coefficients are fixed by the decomposition and the normalisation, so a short vector spans few axes.
        is_planar = settings.basis == "ica" or length < 4 * mixture.MOST_DIMENSIONS
        dimensions = settings.dimensions or (2 if is_planar else None)
        if length <= (dimensions or 2):
            raise InvalidInputError(f"Order {order} leaves too few coefficients for {dimensions} dimensions. Raise it.")
        settings = replace(settings, measurement=source.name, bands=bands, order=order, dimensions=dimensions)
        sample = screen(connection, sample, source, bands, settings.include_flagged)
        revised = [np.ones(1)] * (settings.basis == "ica")  # so that a run from one seeded start is not taken for this
        return Plan(settings, [sample.input_ids, *revised], partial(_fit, connection, source, settings, sample), source)

    @classmethod
    def load(cls, connection: Connection, run: Run) -> Self:
        settings = MixtureSettings.of(run.settings)
        bands = settings.bands or ()
        parts = {(row.component, row.band): row for row in rows_of(connection, tables.component_band, run)}
        grid = [[parts[number, band] for band in bands] for number in range(1, len(parts) // len(bands) + 1)]
        classes = sorted(rows_of(connection, tables.mixture_class, run), key=lambda row: row.position)
        means = {(r.class_name, r.band): r.coefficients for r in rows_of(connection, tables.class_morphology, run)}
        colours = rows_of(connection, tables.colour_class, run)
        noises = [np.array(row.covariance, dtype=float) for row in rows_of(connection, tables.mixture_noise, run)]
        return cls(
            run=run,
            settings=replace(settings, dimensions=len(classes[0].mean), components=len(grid)),
            basis=Basis(
                projections=np.array([[part.projection for part in line] for line in grid], dtype=float),
                shapes=np.array([[part.coefficients for part in line] for line in grid], dtype=float),
            ),
            class_names=tuple(row.class_name for row in classes),
            classes=_gaussians(classes),
            mean_morphologies=np.array([[means[row.class_name, band] for band in bands] for row in classes], float),
            blue_and_red=_gaussians(colours) if colours else None,
            noise_shape=noises[0] if noises else None,
            least_resolved=scores_of(connection, run).get("conditions.least_resolved", 0.0),
        )

    def classify(self, connection: Connection, measurement: Run | None, sample: Sample) -> Sample:
        assert measurement is not None
        sample = screen(connection, sample, measurement, self.bands, self.settings.include_flagged, self.stand_ins)
        answers = in_batches(connection, partial(self._answer, measurement), np.sort(sample.input_ids), "Classes")
        return self.store(connection, sample, answers)

    def _answer(self, measurement: Run, connection: Connection, asked: Ids) -> Answer:
        bands = [self.stand_ins.get(band, band) for band in self.bands]
        ids, vectors, band_noise, resolved = read_vectors(measurement, self.settings, bands, connection, asked)
        scores, levels = self.basis.scores(vectors), noise.noise_levels(band_noise)
        own_noise = self._noise(levels)
        drowned = noise.is_drowned(self.classes, own_noise) if own_noise else np.zeros(len(ids), dtype=bool)
        unresolved = resolved < RESOLVED_MARGIN * self.least_resolved
        withheld = {UNNORMALISABLE: np.setdiff1d(asked, ids), DROWNED: ids[drowned], UNRESOLVED: ids[unresolved]}

        kept = ~(drowned | unresolved)
        ids, scores, levels = ids[kept], scores[kept], levels[kept]
        chances = self.probabilities(scores, levels)
        best = np.array(self.class_names, dtype=object)[chances.argmax(axis=1)]
        columns = {"scores": scores, "probabilities": chances, "noise_level": levels if own_noise else None}
        classes = {"class_name": best, "probability": chances.max(axis=1)}
        return Answer(ids, classes, {tables.mixture_score: (ids, columns)}, withheld)

    def describe(self, connection: Connection, measurement: Run | None, input_ids: Ids) -> None:
        """What the classes are: early or late, red or blue, and whether observing conditions predict them."""
        run, dimensions = self.run, self.classes.means.shape[1]
        described = max(dimensions, min(len(self.basis.shapes), SCORES_DESCRIBED))
        scores = read_scores(connection, run, range(1, described + 1), input_ids)
        points = np.column_stack(list(scores.values()))[:, :dimensions]
        rows = tables.mixture_score.c
        stored = select(
            rows.input_id, *(rows.probabilities[n].label(name) for n, name in enumerate(self.class_names, 1))
        )
        probabilities = look_up(connection, stored.where(rows.run_id == run.run_id), input_ids)
        chances = np.column_stack(list(probabilities.values()))
        members = {name: chances.argmax(axis=1) == index for index, name in enumerate(self.class_names)}
        properties = scores | read_summary(connection, describing.PROPERTIES, input_ids)
        visual = read_types(connection, self.settings.labels, input_ids)

        classes = [row._asdict() for row in rows_of(connection, tables.mixture_class, run)]
        lateness = np.full(len(input_ids), np.nan)
        for row in classes:
            own = members[row["class_name"]]
            lateness[own], typed_by = _broad_type(visual[own], properties["sersic_n"][own])
            row.update(typed_by=typed_by, broad_type=typed_by and TYPES[int(lateness[own][0])])
        replace_rows(connection, tables.mixture_class, run, classes)

        agreement = score_rows("labels", _against_labels(visual, lateness))
        agreement += score_rows("colour", colour.agreement(properties["u_r"], lateness))
        replace_rows(connection, tables.run_score, run, agreement)
        boundary = colour.blue_and_red(points, properties["u_r"])
        sides = _gaussian_rows(boundary, colour=["blue", "red"]) if boundary else []
        replace_rows(connection, tables.colour_class, run, sides)
        targets = {name: own.astype(float) for name, own in members.items()} | {describing.EARLY_LATE: lateness}
        describing.store_classes(connection, self, measurement, input_ids, probabilities, properties, targets)

    def try_out(self, connection: Connection) -> NDArray[np.float64]:
        assert self.settings.order is not None
        scores, components = scores_of(connection, self.run), rows_of(connection, tables.component, self.run)
        require(len(self.class_names) == scores["fit.classes"], "a class")
        require(not self.blue_and_red or len(self.blue_and_red.weights) == 2, "a colour class")
        require(len(self.basis.shapes) == len(components), "a component")
        tried = rows_of(connection, tables.mixture_candidate, self.run)
        require(np.isclose(sum(row.posterior for row in tried), 1), "a number of classes that it tried")
        has_noise = self.noise_shape is not None and "conditions.least_resolved" in scores
        require(has_noise or self.run.algorithm_version == "1", "its noise or resolution")
        blank = np.zeros((1, len(self.bands), coefficient_count(self.settings.order)))
        require(np.isfinite(blank + self.basis.shapes.sum(axis=0) + self.mean_morphologies).all(), "a coefficient")
        return self.probabilities(self.basis.scores(blank), np.ones(1))

    def warnings(self, connection: Connection) -> list[str]:
        score, classes, warnings = scores_of(connection, self.run), len(self.class_names), []
        if score.get("fit.hit_cap"):
            is_capped = classes == self.settings.max_classes
            cap = "the cap (--max-classes)" if is_capped else "the most that this sample supports"
            warnings.append(
                f"BIC was still falling at {classes} classes, {cap}. Read the classes as slices of a continuous "
                "distribution, not as that many kinds of galaxy."
            )
        if classes == 1:
            warnings.append("The mixture has a single class, so it separates nothing. More galaxies may show more.")
        if score.get("fit.posterior", 1) < 0.9:
            warnings.append(
                f"BIC barely prefers this number of classes: its posterior is {score['fit.posterior']:.2f}. "
                "A slightly different sample may give another."
            )
        types = {row.broad_type for row in rows_of(connection, tables.mixture_class, self.run)}
        if classes > 1 and types in ({"early"}, {"late"}):
            warnings.append(f"Every class is mostly of {min(types)} types: the mixture does not part early from late.")
        return warnings


def _fit(connection: Connection, source: Run, settings: MixtureSettings, sample: Sample) -> Fitted:
    """A fit that holds only a seeded subsample's coefficients in memory, and streams everyone's for the basis."""
    bands = settings.bands or ()
    wanted = sample.input_ids[subsample(len(sample), settings.subsample, settings.seed)]
    read = partial(read_vectors, source, settings, bands)
    batches = in_batches(connection, read, wanted, "Subsample")
    pilot_ids, pilot, pilot_noise, _ = map(np.concatenate, zip(*batches, strict=True))
    fewest = mixture.fewest_galaxies(settings.classes or min(2, settings.max_classes), settings.dimensions or 2)
    usable = Sample(wanted, sample.dropped).without({UNNORMALISABLE: ~np.isin(wanted, pilot_ids)})
    usable.require(fewest, f"A mixture in bands {','.join(bands)}", StoredMixture.kind)
    levels = noise.noise_levels(pilot_noise)

    clip, typical, moments, parts = Clip.of(pilot, settings.clip_sigmas), float(np.median(levels)), Moments(), []
    for batch in in_batches(connection, read, np.sort(sample.input_ids), "Basis"):
        rejected, weights = clip.rejects(batch.vectors), noise.basis_weights(noise.noise_levels(batch.noise), typical)
        moments.add(batch.vectors[~rejected], weights[~rejected])
        parts.append((batch.input_ids, rejected, batch.resolved))
    ids, clipped, resolved = map(np.concatenate, zip(*parts, strict=True))
    sample = sample.without({UNNORMALISABLE: ~np.isin(sample.input_ids, ids)})
    log.info(sample.account())

    kept = ~clip.rejects(pilot)
    basis = _basis(moments, pilot[kept], settings)
    shape = noise.noise_shape(basis, moments.mean, pilot_noise, settings.normalisation == "band")
    shape *= noise.overfitting(moments.mean.size, moments.count)
    scores, shaping = basis.scores(pilot), kept | settings.fit_clipped
    find = mixture.choose_mixture if settings.dimensions else mixture.richest_mixture
    points = scores[shaping, : settings.dimensions]
    choice = find(points, settings.class_counts, settings.seed, Noise(levels[shaping], shape))
    classes, dimensions = choice.best.classes.means.shape
    own_noise = Noise(levels, shape).leading(dimensions)
    chances = choice.best.classes.probabilities(scores[:, :dimensions], own_noise)
    morphologies = np.tensordot(chances / np.maximum(chances.sum(axis=0), np.finfo(float).tiny), pilot, axes=(0, 0))
    counts = {
        "galaxies": len(ids),
        "left_out": sample.left_out.total(),
        "clipped": clipped.sum(),
        "in_mixture": shaping.sum(),
        "dimensions": dimensions,
        "classes": classes,
        "posterior": choice.posteriors.max(),
        "hit_cap": choice.hit_cap,
        "share_above_0.9": np.mean(chances.max(axis=1) >= 0.9),
        "share_below_0.6": np.mean(chances.max(axis=1) <= 0.6),
    }
    names = [f"M{number}" for number in range(1, classes + 1)]
    rows = _basis_rows(basis, moments, bands) | {
        tables.mixture_candidate: [
            {"classes": len(each.classes.weights), "log_likelihood": each.log_likelihood, "bic": each.bic}
            | {"parameters": each.parameters, "posterior": posterior}
            for each, posterior in zip(choice.candidates, choice.posteriors, strict=True)
        ],
        tables.mixture_class: _gaussian_rows(choice.best.classes, class_name=names, position=count(1)),
        tables.class_morphology: _band_rows("class_name", names, bands, coefficients=morphologies),
        tables.mixture_noise: [{"covariance": own_noise.shape}],
        tables.run_score: score_rows("fit", counts)
        + score_rows("conditions", {"least_resolved": np.nan_to_num(resolved).min()}),
    }
    roles = {"clipped": clipped, "in_mixture": np.isin(ids, pilot_ids[shaping])}
    return Fitted(rows, ids, {tables.training_row: roles})


def _basis(moments: Moments, pilot: NDArray[np.float64], settings: MixtureSettings) -> Basis:
    usual = max(USUAL_COMPONENTS, settings.dimensions or mixture.supported_dimensions(len(pilot)))
    basis = principal_components(moments, settings.components or usual)
    if len(basis.shapes) < (settings.dimensions or min(2, settings.components or 2)):
        raise NotEnoughDataError(
            f"The {moments.count:,} galaxies behind the basis differ in too few ways for a mixture. "
            "They may be copies of one image: add other galaxies."
        )
    return independent_components(basis, pilot) if settings.basis == "ica" else basis


def _basis_rows(basis: Basis, moments: Moments, bands: tuple[str, ...]) -> dict[Table, Rows]:
    energy, orthogonal = np.trace(moments.second), np.array_equal(basis.shapes, basis.projections)
    numbers, squares, variances = range(1, len(basis.shapes) + 1), basis.mean_squares(moments), basis.variances(moments)
    shares = {"variance_share": variances / (energy - (moments.mean**2).sum())}
    shares |= {"energy_share": squares / energy} if orthogonal else {}
    ratios = {"flux_ratio": basis.flux_ratios(), "energy_ratio": basis.energy_ratios()}
    return {
        tables.component: as_rows(component=numbers, mean_square=squares, variance=variances, **shares),
        tables.component_band: _band_rows(
            "component", numbers, bands, coefficients=basis.shapes, projection=basis.projections, **ratios
        ),
    }


def _band_rows(key: str, items: Any, bands: tuple[str, ...], **arrays: NDArray[np.float64]) -> Rows:
    """A row for each item and band, which are the arrays' first two axes."""
    keys = dict(zip((key, "band"), zip(*product(items, bands), strict=True), strict=True))
    return as_rows(**keys, **{name: np.concatenate(array) for name, array in arrays.items()})


def _gaussian_rows(classes: GaussianClasses, **keys: Any) -> Rows:
    return as_rows(weight=classes.weights, mean=classes.means, covariance=classes.covariances, **keys)


def _gaussians(rows: list[Row[Any]]) -> GaussianClasses:
    return GaussianClasses(
        weights=np.array([row.weight for row in rows], dtype=float),
        means=np.array([row.mean for row in rows], dtype=float),
        covariances=np.array([row.covariance for row in rows], dtype=float),
    )


def _broad_type(visual: NDArray[np.float64], sersic_n: NDArray[np.float64]) -> tuple[float, str | None]:
    """1 for a late class, 0 for an early one and NaN for an unknown, and what that rests on."""
    labels, indices = visual[~np.isnan(visual)], sersic_n[~np.isnan(sersic_n)]
    if len(labels) >= FEWEST_LABELS and labels.mean() != 0.5:
        return labels.mean() > 0.5, "labels"
    return (float(np.median(indices) < SERSIC_DIVIDE), "sersic_n") if len(indices) else (np.nan, None)


def _against_labels(visual: NDArray[np.float64], lateness: NDArray[np.float64]) -> dict[str, float]:
    known = ~np.isnan(visual + lateness)
    if len(np.unique(visual[known])) < 2:
        return {}
    scores = type_scores(visual[known] == 1, lateness[known] == 1) | {"galaxies": known.sum()}
    return {name: scores[name] for name in ("galaxies", "accuracy", "balanced_accuracy", "majority_baseline")}
