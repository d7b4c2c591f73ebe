"""Where compiled kernels are kept. A file stands in the way of each folder that must be unwritable, even to root."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import morphology

KERNEL = """
from morphology.compiling import kernel
from morphology.factor import FACTOR

@kernel()
def scaled(x):
    return FACTOR * x
"""


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "morphology"
    package.mkdir()
    shutil.copy(Path(morphology.__file__).with_name("compiling.py"), package)
    for name, source in (("__init__", ""), ("factor", "FACTOR = 2"), ("scaling", KERNEL)):
        (package / f"{name}.py").write_text(source)
    (tmp_path / "home").touch()
    (tmp_path / "temporary").mkdir()
    return tmp_path


def scale_seven(install):
    """The kernel's answer, and whether it came from the cache."""
    script = "from morphology.scaling import scaled; print(scaled(7), len(scaled.stats.cache_hits))"
    environment = {"HOME": str(install / "home"), "TMPDIR": str(install / "temporary")}
    done = subprocess.run(
        [sys.executable, "-B", "-c", script], cwd=install, env=environment, capture_output=True, text=True, check=True
    )
    return tuple(map(int, done.stdout.split()))


def test_a_change_in_another_file_renews_the_cache(install):
    assert [scale_seven(install), scale_seven(install)] == [(14, 0), (14, 1)]
    (install / "morphology" / "factor.py").write_text("FACTOR = 3")
    assert scale_seven(install) == (21, 0)
    assert len(list((install / "morphology" / "__pycache__").iterdir())) == 1


def test_a_read_only_install_with_no_home_still_caches(install):
    (install / "morphology" / "__pycache__").touch()
    assert [scale_seven(install), scale_seven(install)] == [(14, 0), (14, 1)]


def test_a_folder_that_others_can_write_is_not_trusted(install):
    (install / "morphology" / "__pycache__").touch()
    (planted := install / "temporary" / f"morphcat-kernels-{os.getuid()}").mkdir()
    planted.chmod(0o777)
    assert scale_seven(install) == (14, 0)
    assert not any(planted.iterdir())
