"""Reading a catalog and running commands, as tests do."""

import subprocess
import sys
import time

import psutil

from benchmarks.scratch import postmaster as postmaster
from benchmarks.scratch import rows, value

MORPHCAT = [sys.executable, "-P", "-m", "jobs.cli"]
OWN = "identity|tally"  # the tables in which a copy of a catalog differs from it


def morphcat(catalog, *arguments, status=0, **options):
    """Run a command in a process of its own, and check its exit status unless that is None."""
    command = [*MORPHCAT, *map(str, arguments)]
    done = subprocess.run(command, env=catalog.environment(), capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stderr
    return done


def contents(catalog):
    """Every row of every table, as text."""
    tables = rows(catalog, "SELECT tablename FROM pg_tables WHERE schemaname = 'morphcat' AND tablename !~ %s", OWN)
    return {name: rows(catalog, f'SELECT t::text FROM "{name}" t ORDER BY 1') for (name,) in tables}


def measurements(catalog):
    """The current measurements and classes by galaxy name, without the IDs that depend on a catalog's history."""
    query = "SELECT name, to_jsonb(v) - '{{galaxy_id,input_id,run_id}}'::text[] FROM {} v ORDER BY 1, 2"
    found = {}
    for view in ("current_morphometry", "current_components", "current_appearance", "current_shapelets", "classes"):
        for name, row in rows(catalog, query.format(view)):
            found.setdefault(name, []).append(row)
    return found


def wait_for(condition, seconds=600):
    """Poll until a condition holds, and return its value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def column_digests(catalog):
    """The count and a digest of each column's values, in a form that does not depend on the server's settings."""
    columns = """
        SELECT table_name, column_name, data_type FROM information_schema.columns
        JOIN pg_tables ON tablename = table_name
        WHERE schemaname = 'morphcat' AND table_schema = 'morphcat' AND table_name <> 'alembic_version'
    """
    digests = {}
    for table, column, kind in rows(catalog, columns):
        text = f'extract(epoch FROM "{column}")::text' if kind.startswith("timestamp") else f'"{column}"::text'
        digest = f"""md5(string_agg({text}, '|' ORDER BY {text} COLLATE "C"))"""
        digests[f"{table}.{column}"] = value(catalog, f"SELECT count({text}) || ' ' || {digest} FROM {table}")
    return digests


def compile_latex(folder, *parts):
    """Set these files in a bare article, in which every character must have a glyph."""
    body = "".join(rf"\input{{{part}}}\clearpage " for part in parts)
    (folder / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (folder / "paper.log").read_text(errors="replace")
