"""Stand-ins for missing forecasts, so that the guard can compare whole matrices."""

from dataclasses import replace

import numpy as np

from stackledger.stacking import Dataset


def marked(content: Dataset) -> Dataset:
    """With one number for every missing cell, so that equal rows stay equal in any subset."""
    if content.present is None:
        return content
    mark = np.nan_to_num(content.cell_type.impossible, posinf=np.inf, neginf=-np.inf)
    return replace(
        content, values=np.where(content.present, content.values, mark), has_missing=False
    )


def imputed(content: Dataset) -> Dataset:
    """On the working scale, with what the model usually says beside the others. Two honest sets
    may lack the same cells, and that must not make their rows look alike."""
    content = content.on_working_scale()
    if content.present is None:
        return content
    known = np.ma.masked_invalid(content.values)
    levels, habits = known.mean(axis=1, keepdims=True), 0.0
    for _ in range(2):
        habits = (known - levels).mean(axis=0).filled(0.0)
        levels = (known - habits).mean(axis=1, keepdims=True)
    usual = (levels + habits).filled(0.0)
    return replace(
        content, values=np.where(content.present, content.values, usual), has_missing=False
    )
