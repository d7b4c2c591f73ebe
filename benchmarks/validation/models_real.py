"""The mixture and the discriminant on EFIGI's galaxies and a real field, for docs/validation/models.md.

python -m benchmarks.validation.models_real [efigi] [field]
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import efigi as templates
from benchmarks.scratch import rows, scratch_catalog, value
from benchmarks.stand_in import FIELD_CONE, StandIn
from benchmarks.tables import print_table
from catalog import Catalog
from catalog.galaxies import GalaxyRecord
from catalog.observations import store_labels
from ingest.sdss.request import SdssRequest, ingest_sdss
from ingest.store import NewGalaxy, store_galaxies
from jobs.api import classify, fit_gmm, fit_lda
from jobs.measuring.driver import measure

FOLDS = 5
_SIDES = """
    SELECT name, coalesce(broad_type, class_name) = 'late', held_out
    FROM classes LEFT JOIN mixture_class USING (run_id, class_name) WHERE run_id = %s
"""


def observe(catalog: Catalog) -> None:
    """Every galaxy in every condition, named CONDITION-FOLD-ROW. Only the near copies have labels."""
    table = templates.attributes()

    def copies(condition: templates.Condition) -> Iterator[NewGalaxy]:
        for row, name in enumerate(table["PGCname"]):
            record = GalaxyRecord(name=f"{condition.name}-{row % FOLDS}-{row}", redshift=condition.redshift)
            yield NewGalaxy(record=record, bands=templates.observe_galaxy(name, condition, "gri").bands)

    stored = [store_galaxies(catalog, copies(condition), "EFIGI") for condition in templates.CONDITIONS]
    numbers = (stored[0].galaxy_ids[f"near-{row % FOLDS}-{row}"] for row in range(len(table)))
    with catalog.engine.begin() as connection:
        labels = [{"galaxy_id": number, "t_type": float(t)} for number, t in zip(numbers, table["T"], strict=True)]
        store_labels(connection, "efigi", labels)


def held_out_sides(catalog: Catalog, fit: Callable[..., Any], **choices: Any) -> dict[str, NDArray[np.float64]]:
    """In each condition 1 for late, 0 for early and NaN for withheld, by a model of the other folds' near copies."""
    sides = {condition.name: np.full(len(templates.attributes()), np.nan) for condition in templates.CONDITIONS}
    for fold in range(FOLDS):
        run = fit(catalog, where=f"name ~ '^near-[^{fold}]-'", **choices).run
        classify(catalog, run.name, where=f"name ~ '-{fold}-'")
        for name, is_late, held_out in rows(catalog, _SIDES, run.run_id):
            if held_out:
                condition, _, row = name.split("-")
                sides[condition][int(row)] = is_late
    return sides


def scored(sides: dict[str, NDArray[np.float64]]) -> Iterator[list[str]]:
    late = np.array(templates.attributes()["T"] > 0)
    for condition, side in sides.items():
        given, both = ~np.isnan(side), ~np.isnan(side + sides["near"])
        recalls = [np.mean(side[given & (late == kind)] == kind) for kind in (False, True)]
        changed = f"{np.mean(side[both] != sides['near'][both]):.1%}" if condition != "near" else ""
        right = np.mean(side[given] == late[given])
        yield [
            condition,
            f"{given.mean():.1%}",
            f"{right:.1%}",
            f"{np.mean(recalls):.3f}",
            f"{recalls[0]:.1%}",
            changed,
        ]


def efigi() -> None:
    with scratch_catalog() as catalog:
        observe(catalog)
        for kind in ("morphometry", "shapelets"):
            measure(catalog, only=kind)
        compare_fits(catalog)


def compare_fits(catalog: Catalog) -> None:
    fits = {
        "`fit gmm`": held_out_sides(catalog, fit_gmm),
        "`fit lda`": held_out_sides(catalog, fit_lda, splits=1),
        "`fit lda --features ferrari`": held_out_sides(catalog, fit_lda, splits=1, features="ferrari"),
    }
    header = [
        "Trained near",
        "Seen",
        "Given a class",
        "Right",
        "Balanced accuracy",
        "Early types found",
        "Changed side",
    ]
    print_table(header, ([title, *row] for title, sides in fits.items() for row in scored(sides)))


def field() -> None:
    """Field 94-1-12 to r = 20, of which most galaxies are far fainter than SDSS's spectroscopic ones."""
    with scratch_catalog() as catalog:
        with StandIn():
            ingest_sdss(catalog, SdssRequest(cone=FIELD_CONE))
        measure(catalog, only="shapelets", settings={"shapelets.resolution": "2arcsec"}, workers=1)
        table = []
        for title, preset in (("Default", None), ("`--preset kelly`", "kelly")):
            run = fit_gmm(catalog, preset=preset).run.run_id
            bic = dict(rows(catalog, "SELECT classes, bic FROM mixture_candidate WHERE run_id = %s", run))
            galaxies = value(catalog, "SELECT count(*) FROM classes WHERE run_id = %s", run)
            table.append([title, galaxies, min(bic, key=bic.__getitem__), f"{bic[2] - bic[1]:+.0f}"])
        print_table(["Mixture", "Galaxies", "Classes", "BIC of two classes, less that of one"], table)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (efigi, field)}
    for chosen in sys.argv[1:] or studies:
        studies[chosen]()
