"""Fitting, applying, comparing and carrying models."""

from jobs.modelling.classifying import Classified, classify
from jobs.modelling.comparing import compare
from jobs.modelling.exchange import export_run, import_run
from jobs.modelling.fitting import fit_gmm, fit_hubble, fit_lda
from jobs.modelling.showing import list_runs, show_run
from morphology.models.errors import NotEnoughDataError

__all__ = [
    "Classified",
    "NotEnoughDataError",
    "classify",
    "compare",
    "export_run",
    "fit_gmm",
    "fit_hubble",
    "fit_lda",
    "import_run",
    "list_runs",
    "show_run",
]
