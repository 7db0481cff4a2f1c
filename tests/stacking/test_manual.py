"""The pages on the mathematics stay true to the package."""

import re
from dataclasses import fields

from stackledger.stacking import CELL_TYPES, SCORING_RULES, Diagnostics, Options
from stackledger.stacking.analyses import ANALYSES, ANALYSIS_OPTIONS
from stackledger.stacking.methods import METHODS
from tests.reference import ROOT

PAGES = [
    ROOT / "docs" / f"{name}.md"
    for name in ("methods", "combiners", "varying-weights", "candidates", "distributions")
]
MANUAL = "".join(page.read_text(encoding="utf-8") for page in PAGES)


def test_the_examples_run():
    examples = re.findall(r"```python\n(.*?)```", MANUAL, flags=re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


def test_every_public_name_is_described():
    findings = (ROOT / "app/stackledger/stacking/diagnostics/findings.py").read_text()
    names = [
        *Options.model_fields,
        *ANALYSIS_OPTIONS,
        *CELL_TYPES,
        *(field.name for field in fields(Diagnostics)),
        *(each.name for each in (*METHODS, *SCORING_RULES)),
        *ANALYSES,
        *re.findall(r'Finding\(\s*"([a-z-]+)"', findings),
    ]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
