"""Reading a catalog and running commands, as tests do."""

import os
import subprocess
import sys

from catalog.bulk import driver

MORPHCAT = [sys.executable, "-P", "-m", "jobs.cli"]


def rows(catalog, query, *parameters):
    """The rows of a query, as tuples."""
    with catalog.engine.begin() as connection:
        cursor = driver(connection).execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []


def value(catalog, query, *parameters):
    ((only,),) = rows(catalog, query, *parameters)
    return only


def environment_of(catalog):
    """The variables that point a command at a catalog."""
    url = "" if catalog.is_private else catalog.address.url
    return os.environ | {"MORPHCAT_HOME": str(catalog.home), "MORPHCAT_DATABASE_URL": url}


def morphcat(catalog, *arguments, status=0, **options):
    """Run a command in a process of its own, and check its exit status unless that is None."""
    command = [*MORPHCAT, *map(str, arguments)]
    done = subprocess.run(command, env=environment_of(catalog), capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stderr
    return done
