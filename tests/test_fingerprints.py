import json

import pytest

from scripts.fingerprints import PINNED, fingerprints
from tests.shared_data import needs_data


@needs_data
def test_other_numbers_come_with_another_algorithm_version():
    pinned = json.loads(PINNED.read_text())
    for version, columns in fingerprints().items():
        assert version in pinned, "Run `python -m scripts.fingerprints` to pin the new version."
        # Processors round differently, which the iterative fits magnify to about a part in a million.
        expected = {key: v if isinstance(v, str) else pytest.approx(v, rel=1e-4) for key, v in pinned[version].items()}
        assert columns == expected, f"{version} gives other results than it did: raise its ALGORITHM_VERSION."
