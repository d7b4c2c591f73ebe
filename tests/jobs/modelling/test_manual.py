import re
from pathlib import Path

import pytest

from tests.support import rows

PAGE = (Path(__file__).parents[3] / "docs/reference/runs.md").read_text()


def test_the_pages_queries_run_and_its_m_index_is_the_stored_one(fitted):
    moved, m_index = (rows(fitted, query) for query in re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL))
    assert len(moved) == len(rows(fitted, "SELECT * FROM moved_galaxies('gmm', 'gmm-kelly')"))
    stored = dict(rows(fitted, "SELECT name, m_index FROM classes WHERE run_name = 'lda'"))
    assert dict(m_index) == pytest.approx(stored, abs=1e-6)
