"""Where the real files are, which benchmarks and tests read and the project does not hold."""

import os
from pathlib import Path

DATA = Path(os.environ.get("MORPHCAT_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
