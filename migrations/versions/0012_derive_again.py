"""Work out again what schema 0001 derived by other rules: summaries, inputs and main bands."""

from alembic import context

revision = "0012"
down_revision = "0011"

SUMMARIES = {"spectrum": "best_spectrum", "visual_label": "best_label", "photometry": "colour"}


def upgrade() -> None:
    repairs = context.config.attributes["repairs"]
    # Only a galaxy with several sources' rows, or with none left, can have been summarised otherwise.
    for table, summary in SUMMARIES.items():
        orphans = f"SELECT galaxy_id FROM {summary} EXCEPT SELECT galaxy_id FROM {table}"
        rivals = f"UNION SELECT galaxy_id FROM {table} GROUP BY 1 HAVING count(*) > 1" * (table != "photometry")
        repairs.append(f"SELECT summarise_{table}(ARRAY({orphans} {rivals}))")
    repairs.append("SELECT renew_inputs(ARRAY(SELECT galaxy_id FROM galaxy))")
    repairs.append("SELECT refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy))")
