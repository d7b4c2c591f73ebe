import inspect
import subprocess
import sys
import typing
from importlib.metadata import version

import pytest
import sqlalchemy

import catalog as catalog_package
import morphcat
import morphology
from jobs import api
from tests import support


def test_the_door_shows_the_very_things_that_the_packages_hold():
    for part in (morphology, catalog_package, api):
        for name in part.__all__:
            assert name in dir(morphcat)
            assert getattr(morphcat, name) is getattr(part, name)
    assert {"connect", "measure", "decompose", "MorphFlag", "MorphcatError", "ShapeletSettings"} < set(dir(morphcat))
    with pytest.raises(AttributeError, match="no attribute 'fit_everything'"):
        morphcat.fit_everything  # noqa: B018


def _types_within(hint, seen):
    if hint in seen:
        return
    seen.append(hint)
    inner = [*typing.get_args(hint), typing.get_origin(hint)]
    if hasattr(hint, "__dataclass_fields__"):
        assert hint.__dataclass_params__.frozen, hint
        inner += [field.type for field in hint.__dataclass_fields__.values()]
    for each in inner:
        _types_within(each, seen)


def test_every_function_is_typed_and_gives_frozen_values_not_database_rows():
    for name in morphcat.__all__:
        if inspect.isfunction(function := getattr(morphcat, name)):
            signature, within = inspect.signature(function), []
            annotations = [signature.return_annotation, *(each.annotation for each in signature.parameters.values())]
            assert inspect.Signature.empty not in annotations and function.__doc__, name
            _types_within(signature.return_annotation, within)
            assert sqlalchemy.Row not in within, name


@pytest.mark.parametrize("name", ["connect", "backup"])
def test_a_query_or_a_backup_does_not_load_the_kernels_or_the_plots(name):
    script = f"import sys, morphcat; morphcat.{name}; sys.exit(bool({{'numba', 'matplotlib'}} & set(sys.modules)))"
    subprocess.run([sys.executable, "-P", "-c", script], check=True)


def test_the_version_is_the_packages(catalog):
    assert support.morphcat(catalog, "--version").stdout == f"morphcat {version('morphcat')}\n"
    assert morphcat.__version__ == version("morphcat")


@pytest.mark.parametrize(
    ("own", "unharmed", "needing"),
    [
        ("morphology.py", "__version__", "decompose"),
        ("catalog.py", "decompose", "connect"),
        ("jobs.py", "connect", "backup"),
        ("ingest.py", "measure", "ingest_labels"),
        ("ingest.py", "fit_gmm", "remove_band"),
    ],
)
def test_a_users_file_that_hides_one_of_our_packages_is_named_and_not_run(tmp_path, own, unharmed, needing):
    (tmp_path / own).with_suffix("").mkdir()  # a folder that is no package hides nothing
    (tmp_path / "migrations.py").write_text("print('ran')")
    (script := tmp_path / "analysis.py").write_text(
        f"import morphcat; morphcat.{unharmed}; print(1); morphcat.{needing}"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "1\n"
    (tmp_path / own).write_text("print('ran')")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert f"ImportError: {tmp_path.resolve() / own} hides morphcat's own package" in done.stderr
    assert done.stdout == "1\n"
    subprocess.run([sys.executable, "-P", script], check=True)


def test_a_users_own_ingest_stays_theirs_to_import(tmp_path):
    (tmp_path / "ingest.py").write_text("own = 1")
    script = "import morphcat; morphcat.backup; import ingest; morphcat.classify; import ingest as again; "
    script += "print(again is ingest, again.own); morphcat.build"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "True 1\n" and "hides morphcat's own package 'ingest'" in done.stderr
