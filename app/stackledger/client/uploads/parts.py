"""Cells of several numbers as columns such as `model:class` and `model:level`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.schemas.columns import PART_MARK


def stated_parts(fields: Mapping[str, Any], depth: int) -> list[str]:
    for field in ("classes", "levels"):
        if fields.get(field) is not None and len(fields[field]) == depth:
            return [str(part) for part in fields[field]]
    if fields["scale"] == "normal" and depth == 2:
        return ["mean", "sd"]
    if fields["scale"].endswith("draws"):
        return [str(draw) for draw in range(1, depth + 1)]
    raise InvalidInputError(
        f"A cell has {depth} numbers. Name each, in order, in `classes` or `levels`; or, for "
        "scale=normal, give a mean and a standard deviation."
    )


def column_names(models: Sequence[str], parts: Sequence[Any]) -> list[str]:
    return [f"{model}{PART_MARK}{part}" for model in models for part in parts]


def by_part(data: Any, fields: dict[str, Any]) -> Any:
    """A dict's tables, such as those of `predict_proba`, become columns. So do a frame's pairs."""
    if fields.get("classes") is not None:
        fields["classes"] = [str(name) for name in fields["classes"]]
    if getattr(getattr(data, "columns", None), "nlevels", 1) == 2:
        pairs = ((str(part) for part in pair if part != "") for pair in data.columns)
        return data.set_axis(list(map(PART_MARK.join, pairs)), axis=1)
    if not isinstance(data, Mapping):
        return data
    columns: dict[Any, Any] = {}
    for name, table in data.items():
        is_nested = isinstance(table, list) and bool(table) and isinstance(table[0], list)
        if not (is_nested or getattr(table, "ndim", None) == 2):
            columns[name] = table
            continue
        cells, own = np.asarray(table), getattr(table, "columns", None)
        # A frame's own names say which is which, unless they only count.
        only_counts = hasattr(own, "step") and (
            fields.get("classes") or fields.get("scale") != "probabilities"
        )
        parts = stated_parts(fields, cells.shape[1]) if own is None or only_counts else own
        columns |= zip(column_names([name], parts), np.ascontiguousarray(cells.T), strict=True)
    return columns
