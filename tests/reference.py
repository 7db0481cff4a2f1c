"""Real data with reference answers. It is optional: tests that need it skip where it is absent."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("STACKLEDGER_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
PHENOBARB, REMIFENTANIL = (ROOT / "examples/data" / case for case in ("phenobarb", "remifentanil"))
PHENOBARB_FIVE = ["base_add", "wt_add", "wt_prop", "wt_ltbs", "expwt_add"]

needs_reference_data = pytest.mark.skipif(not DATA.is_dir(), reason="no reference data")


def expected(case):
    return json.loads((DATA / case / "expected.json").read_text())
