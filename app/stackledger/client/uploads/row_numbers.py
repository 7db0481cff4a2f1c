"""Row numbers are no ids: two unrelated tables would seem to share their units."""

from typing import Any

import numpy as np


def counts_rows(labels: Any) -> bool:
    """They count from 0 or 1, in any order, and repeat where tables were concatenated."""
    if labels.dtype.kind not in "iu":
        return False
    distinct = np.unique(np.asarray(labels))
    return not len(distinct) or (
        distinct[0] in (0, 1) and distinct[-1] - distinct[0] + 1 == len(distinct)
    )
