"""Class probabilities as the columns `model:class`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stackledger.errors import InvalidInputError
from stackledger.schemas.columns import PART_MARK


def column_names(models: Sequence[str], classes: Any, n_classes: int) -> list[str]:
    if classes is None or len(classes) != n_classes:
        raise InvalidInputError(
            f"A cell has {n_classes} numbers. Name the class of each, in order, in `classes`."
        )
    return [f"{model}{PART_MARK}{part}" for model in models for part in classes]


def by_class(data: Any, fields: dict[str, Any]) -> Any:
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
        if getattr(table, "ndim", None) == 2 or (
            isinstance(table, list) and table and isinstance(table[0], list)
        ):
            cells = np.asarray(table)
            # A frame's own names say which class is which, unless they only count.
            own = getattr(table, "columns", None)
            is_named = own is not None and not (hasattr(own, "step") and fields.get("classes"))
            classes = own if is_named else fields.get("classes")
            columns |= zip(column_names([name], classes, cells.shape[1]), cells.T, strict=True)
        else:
            columns[name] = table
    return columns
