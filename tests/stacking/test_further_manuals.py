import re

import pytest

from tests.reference import ROOT


@pytest.mark.parametrize("page", ["varying-weights.md", "candidates.md"])
def test_the_example_runs(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", text, flags=re.DOTALL)
    exec(example, {})
