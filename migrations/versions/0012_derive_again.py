"""Work out again what schema 0001 derived by other rules: summaries, inputs and main bands, unless set in SQL."""

from alembic import context, op

revision = "0012"
down_revision = "0011"

SUMMARIES = {"spectrum": "best_spectrum", "visual_label": "best_label", "photometry": "colour"}

# Ingest gave each redshift an input, and SQL did not. One that came after the first images may be from either.
SET_REDSHIFTS = """
    UPDATE galaxy g SET redshift_source = NULL WHERE input_id IS NOT NULL AND redshift IS DISTINCT FROM (
        SELECT redshift FROM input WHERE input_id = g.input_id
    ) OR redshift_source = '(images)' AND EXISTS (
        SELECT FROM input i WHERE i.galaxy_id = g.galaxy_id AND i.redshift IS DISTINCT FROM g.redshift
    );
    UPDATE galaxy SET redshift = NULL, redshift_source = NULL WHERE abs(redshift) >= 'infinity'
"""
# Ingest made r the main band, or else the first by name.
SET_BANDS = """
    UPDATE galaxy g SET chosen_band = main_band FROM input i WHERE i.input_id = g.input_id AND main_band IN (
        SELECT band FROM cutout c WHERE c.checksum = i.checksum ORDER BY band <> 'r', band OFFSET 1
    )
"""


def upgrade() -> None:
    if context.config.attributes["start"] == "0001":  # later schemas record what was set in SQL
        op.execute(SET_REDSHIFTS)
        op.execute(SET_BANDS)
    repairs = context.config.attributes["repairs"]
    # Only a galaxy with several sources' rows, or with none left, can have been summarised otherwise.
    for table, summary in SUMMARIES.items():
        orphans = f"SELECT galaxy_id FROM {summary} EXCEPT SELECT galaxy_id FROM {table}"
        rivals = f"UNION SELECT galaxy_id FROM {table} GROUP BY 1 HAVING count(*) > 1" * (table != "photometry")
        repairs.append(f"SELECT summarise_{table}(ARRAY({orphans} {rivals}))")
    repairs.append("SELECT renew_inputs(ARRAY(SELECT galaxy_id FROM galaxy))")
    repairs.append("SELECT refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy))")
