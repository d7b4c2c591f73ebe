"""The section on a run of any kind that has no module here."""

from sqlalchemy import Connection

from jobs.reporting import charts, model_panels
from jobs.reporting.page import Section
from jobs.reporting.reading import ModelData

TITLE, ABSENT, MOST_IN_BRIEF = "Classes", "", 0


def section(_: Connection, data: ModelData) -> Section:
    groups = charts.class_groups(dict.fromkeys(sorted(data.members)), data.drawn["class_name"])
    panels = [model_panels.class_table(data, groups), model_panels.hubble_types(data, groups)]
    return model_panels.model_section(data, TITLE, f"A model of kind {data.run.kind}.", panels)
