"""Every command as one call, for scripts and notebooks. All but ``demo`` take the catalog first."""

from catalog import Catalog, runs
from catalog.backup import backup, restore
from catalog.similarity import similar
from ingest.files import ingest_files, ingest_labels, ingest_spectra
from ingest.sdss import SdssRequest, ingest_sdss
from jobs.build import build
from jobs.correcting import prune, remove_band, remove_galaxies, remove_labels, remove_spectra, set_main_band
from jobs.demo import demo
from jobs.exploring import Explorer, explore
from jobs.masks import export_maps, preview_mask, repair_mask
from jobs.measuring.driver import measure
from jobs.modelling import (
    NotEnoughDataError,
    classify,
    compare,
    export_run,
    fit_gmm,
    fit_hubble,
    fit_lda,
    import_run,
    list_runs,
    show_run,
)
from jobs.reporting import contact_sheet, galaxy_figure, show_galaxy, write_report
from jobs.scheduling.runner import run_due, serve
from jobs.scheduling.schedules import add_schedule, list_schedules, remove_schedule
from jobs.status import status

__all__ = [
    "Explorer",
    "NotEnoughDataError",
    "SdssRequest",
    "add_schedule",
    "backup",
    "build",
    "classify",
    "compare",
    "contact_sheet",
    "delete_run",
    "demo",
    "explore",
    "export_maps",
    "export_run",
    "fit_gmm",
    "fit_hubble",
    "fit_lda",
    "galaxy_figure",
    "import_run",
    "ingest_files",
    "ingest_labels",
    "ingest_sdss",
    "ingest_spectra",
    "list_runs",
    "list_schedules",
    "measure",
    "preview_mask",
    "promote_run",
    "prune",
    "remove_band",
    "remove_galaxies",
    "remove_labels",
    "remove_schedule",
    "remove_spectra",
    "repair_mask",
    "restore",
    "run_due",
    "serve",
    "set_main_band",
    "show_galaxy",
    "show_run",
    "similar",
    "status",
    "write_report",
]


def promote_run(catalog: Catalog, run: str | int) -> runs.Run:
    """Make a run the one of its kind that the views show."""
    with catalog.engine.begin() as connection:
        return runs.promote_run(connection, run)


def delete_run(catalog: Catalog, run: str | int) -> runs.Run:
    """Delete a run and its rows, unless another run needs it."""
    with catalog.engine.begin() as connection:
        return runs.delete_run(connection, run)
