"""Jobs that run by the clock, and what became of each execution."""

from sqlalchemy import ARRAY, BigInteger, DateTime, Identity, Integer, Text, UniqueConstraint

from catalog.schema.base import key, optional, required, table, timestamp
from morphology.columns import CODE, IDENTIFIER, NOTE, SETTING, SOURCE

schedule = table(
    "schedule",
    "One row per scheduled job.",
    key("name", Text, "The schedule's name.", IDENTIFIER),
    required("cron", Text, "When it runs, as cron's five fields.", SETTING),
    required("time_zone", Text, "The zone in which cron is read.", SETTING),
    required("command", ARRAY(Text), "The arguments given to morphcat.", SETTING),
    required("folder", Text, "The folder that relative paths in the command start from.", SOURCE),
    required("next_due_at", DateTime(timezone=True), "When it next falls due."),
)

schedule_execution = table(
    "schedule_execution",
    "One row per execution of a scheduled job.",
    key("execution_id", BigInteger, "The execution's number.", IDENTIFIER, Identity()),
    required("name", Text, "The schedule's name; its history outlives it.", IDENTIFIER),
    required("command", ARRAY(Text), "The arguments given to morphcat.", SETTING),
    required("due_at", DateTime(timezone=True), "When it fell due; the earliest, if several times were missed."),
    timestamp("started_at", "When it started."),
    optional("finished_at", DateTime(timezone=True), "When it ended; NULL while it runs, or if its runner died."),
    required("outcome", Text, "running, succeeded, failed or interrupted.", CODE),
    optional("exit_status", Integer, "The command's exit status.", CODE),
    optional("output", Text, "The end of what the command printed.", NOTE),
    UniqueConstraint("name", "started_at"),
)
