"""Real files that the tests read and the project does not hold."""

import pytest

from benchmarks.shared_data import DATA

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real data are not in {DATA}")
