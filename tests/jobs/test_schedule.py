import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.scheduling.runner import run_due
from jobs.scheduling.schedules import add_schedule, list_schedules, remove_schedule
from jobs.scheduling.times import next_time
from morphology.errors import InvalidInputError
from tests.support import MORPHCAT, morphcat, rows, value

A_YEAR_LATE = "UPDATE schedule SET next_due_at = now() - interval '1 year'"


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "zone", "after", "expected"),
    [
        ("0 3 * * 0", "UTC", utc(2024, 1, 1), utc(2024, 1, 7, 3)),  # a Sunday
        ("@daily", "Asia/Tokyo", utc(2024, 1, 1), utc(2024, 1, 1, 15)),
        # Paris skipped 02:00 to 03:00 on 31 March 2024, and repeated it on 27 October.
        ("30 2 * * *", "Europe/Paris", utc(2024, 3, 30, 12), utc(2024, 3, 31, 1, 30)),
        ("30 2 * * *", "Europe/Paris", utc(2024, 10, 27, 0, 30), utc(2024, 10, 28, 1, 30)),
        ("30 2 * * *", "Europe/Paris", utc(2024, 10, 27, 1, 10), utc(2024, 10, 28, 1, 30)),
    ],
)
def test_next_time(cron, zone, after, expected):
    assert next_time(cron, zone, after) == expected


@given(st.datetimes(datetime(2020, 1, 1), datetime(2030, 1, 1)), st.sampled_from(["UTC", "America/Santiago"]))
def test_a_daily_job_is_always_due_within_a_day_and_an_hour(after, zone):
    after = after.replace(tzinfo=UTC)
    assert timedelta(0) < next_time("30 0 * * *", zone, after) - after <= timedelta(hours=25)


@pytest.mark.parametrize(
    ("cron", "command", "zone", "reason"),
    [
        ("@daily", ["measure; echo"], "UTC", "never a shell line"),
        ("@daily", ["sql", "SELECT 1"], "UTC", "never a shell line"),
        ("@daily", ["measure", "--wrkers", "2"], "UTC", "--wrkers"),
        ("@daily", ["measure", "--help"], "UTC", "--help"),
        ("@daily", ["ingest"], "UTC", "one of .*files"),
        ("daily", ["measure"], "UTC", "not a cron expression"),
        ("0 0 30 2 *", ["measure"], "UTC", "never falls due"),
        ("@daily", ["measure"], "Paris", "not a time zone"),
    ],
)
def test_a_bad_schedule_is_refused_when_it_is_added(catalog, cron, command, zone, reason):
    with pytest.raises(InvalidInputError, match=reason):
        add_schedule(catalog, "job", cron, command, zone)
    assert not list_schedules(catalog)


def test_two_runners_run_a_job_once_however_often_it_was_missed(catalog, tmp_path):
    rows(catalog, "INSERT INTO galaxy (name) VALUES ('a')")
    (tmp_path / "my $labels.csv").write_text("name,label\na,spiral\n")
    job = ["ingest", "labels", "my $labels.csv", "--source", "mine"]
    morphcat(catalog, "schedule", "add", "labels", "@yearly", "--", *job, cwd=tmp_path)
    assert run_due(catalog) == {}
    rows(catalog, "UPDATE schedule SET next_due_at = now() - interval '5 years'")
    runners = [subprocess.Popen([*MORPHCAT, "schedule", "run-due"], env=catalog.environment()) for _ in range(2)]
    assert [runner.wait() for runner in runners] == [0, 0]
    assert run_due(catalog) == {}
    assert rows(catalog, "SELECT name, outcome, exit_status FROM schedule_execution") == [("labels", "succeeded", 0)]
    assert value(catalog, "SELECT label FROM galaxy_summary") == "spiral"


def test_failures_are_on_record_and_do_not_hold_up_other_jobs(catalog):
    for name in ("empty", "edited"):
        add_schedule(catalog, name, "@daily", ["measure"])
    rows(catalog, "UPDATE schedule SET command = '{db,stop}' WHERE name = 'edited'")
    rows(catalog, A_YEAR_LATE)
    assert "edited, empty failed" in morphcat(catalog, "schedule", "run-due", status=1).stderr
    assert [found.last_outcome for found in list_schedules(catalog)] == ["failed", "failed"]
    remove_schedule(catalog, "empty")
    output = dict(rows(catalog, "SELECT name, output FROM schedule_execution"))
    assert "no images to measure" in output["empty"]
    assert "never a shell line" in output["edited"]


def test_an_execution_whose_runner_died_is_marked(catalog):
    rows(
        catalog, "INSERT INTO schedule_execution (name, command, due_at, outcome) VALUES ('a', '{}', now(), 'running')"
    )
    run_due(catalog)
    assert value(catalog, "SELECT outcome FROM schedule_execution") == "interrupted"


def test_serve_runs_what_falls_due_until_it_is_stopped(catalog):
    add_schedule(catalog, "job", "@yearly", ["measure"])
    command = [*MORPHCAT, "schedule", "serve", "--every", "0.1"]
    with subprocess.Popen(command, env=catalog.environment(), stderr=subprocess.PIPE, text=True) as server:
        server.stderr.readline()
        rows(catalog, A_YEAR_LATE)
        assert "job failed.\n" in server.stderr
        server.terminate()
    assert value(catalog, "SELECT count(*) FROM schedule_execution") == 1
