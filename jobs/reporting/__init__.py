"""Figures for people to look at: the catalog's report, and one galaxy's measurements."""

from jobs.reporting.galaxy import galaxy_figure, show_galaxy
from jobs.reporting.report import write_report
from jobs.reporting.sheet import contact_sheet

__all__ = ["contact_sheet", "galaxy_figure", "show_galaxy", "write_report"]
