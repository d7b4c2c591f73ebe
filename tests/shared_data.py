"""Real files that the tests read and the project does not hold."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("MORPHCAT_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real data are not in {DATA}")
