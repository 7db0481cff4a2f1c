"""Arrays, frames and dicts as named columns. Nothing large is copied here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stackledger.client.uploads.classes import by_class, column_names
from stackledger.client.uploads.pandas_index import index_columns
from stackledger.client.uploads.roles import state_roles
from stackledger.errors import InvalidInputError
from stackledger.schemas.columns import ID_COLUMNS, PART_MARK, split_column


@dataclass(frozen=True)
class Columns:
    """`names` covers the columns of `block`, then `others`."""

    names: list[str]
    block: NDArray[Any]
    others: list[pa.ChunkedArray]


def gather_columns(data: Any, fields: dict[str, Any]) -> Columns:
    """Rewrites `fields` so that they state the role of every column that the caller gave one."""
    data = by_class(data, fields)
    if (named := _named_columns(data)) is None:
        fields["models"], block = _array(data, fields.get("models"))
        if block.ndim == 3:
            fields["models"] = column_names(fields["models"], fields.get("classes"), block.shape[2])
            block = block.reshape(len(block), -1)
        fields.setdefault("layout", "wide")
        names, index = fields["models"], fields.pop("index", None)
        named = [] if index is None else list(index_columns(index, names, fields).items())
    else:
        if not named:
            raise InvalidInputError("The table has no columns.")
        names, block = [], np.empty((len(_arrow_column(*named[0])), 0))
        if _is_pandas(data):
            named[:0] = index_columns(data.index, [name for name, _ in named], fields).items()
    taken = {*names, *(name for name, _ in named)}
    added = state_roles(fields, taken)
    if _is_pandas(data):
        _require_same_index(data, added)
    named += added.items()
    others = [_arrow_column(name, column) for name, column in named]
    for (name, _), column in zip(named, others, strict=True):
        if len(column) != len(block):
            raise InvalidInputError(f"{name!r} has {len(column)} values for {len(block)} rows.")
    return Columns([*names, *(name for name, _ in named)], block, others)


def model_rows(data: Any, models: Sequence[str] | None) -> tuple[list[str], NDArray[Any]]:
    """A table of numbers with its models' names. `models` selects among named columns."""
    if (named := _named_columns(data)) is None:
        return _array(data, models)
    columns = dict(named)
    if len(columns) < len(named):
        raise InvalidInputError("Two columns have the same name.")
    chosen = list(columns if models is None else models)
    if missing := [model for model in chosen if model not in columns]:
        raise InvalidInputError(f"The table has no column {missing[0]!r}.")
    return chosen, _numbers([np.atleast_1d(columns[model]) for model in chosen]).swapaxes(0, 1)


def class_rows(
    data: Any, models: Sequence[str] | None, fields: dict[str, Any]
) -> tuple[list[str], NDArray[Any]]:
    """As `model_rows`, from columns such as `model:class` too. It states their `classes`."""
    if isinstance(data, Mapping) and not any(hasattr(table, "columns") for table in data.values()):
        columns = dict(data)  # Arrays by model name no classes, so they are in the fit's order.
    else:
        columns = dict(_named_columns(by_class(data, fields)) or ())
    stated = [] if fields.get("classes") is None else list(map(str, fields["classes"]))
    pairs = {split_column(name, stated): name for name in columns if PART_MARK in str(name)}
    if not pairs:
        return model_rows(data, models)
    chosen = list(models or dict.fromkeys(model for model, _ in pairs))
    classes = fields["classes"] = stated or list(dict.fromkeys(part for _, part in pairs))
    _, flat = model_rows(columns, column_names(chosen, classes, len(classes)))
    return chosen, flat.reshape(len(flat), len(chosen), -1).squeeze(
        axis=2 if len(classes) == 1 else ()
    )


def _named_columns(data: Any) -> list[tuple[str, Any]] | None:
    if isinstance(data, Mapping) or _is_pandas(data):
        return [(str(name), column) for name, column in data.items()]
    if hasattr(data, "get_columns"):  # polars
        return [(column.name, column) for column in data.get_columns()]
    if isinstance(data, pa.Table | pa.RecordBatch):
        return list(zip(data.column_names, data.columns, strict=True))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    return None


def _is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc") and data.ndim == 2


def _require_same_index(frame: Any, added: Mapping[str, Any]) -> None:
    """pandas would match such a Series by label, and here it would be matched by position."""
    for name, column in added.items():
        if hasattr(column, "iloc") and not column.index.equals(frame.index):
            labels = column.index
            if len(labels) == len(frame) and labels.isin(frame.index).all():
                raise InvalidInputError(
                    f"{name!r} has the frame's index in another order. Reindex it, or pass "
                    "`.to_numpy()` to match rows by position."
                )


def _array(data: Any, models: Sequence[str] | None) -> tuple[list[str], NDArray[Any]]:
    if models is None:
        raise InvalidInputError("An array has no column names. Name each column in `models`.")
    names = [models] if isinstance(models, str) else [str(model) for model in models]
    block = _numbers(data)
    if block.ndim == 1:
        block = block[:, None] if len(names) == 1 else block[None, :]
    if block.ndim not in (2, 3) or block.shape[1] != len(names) or not names:
        raise InvalidInputError(
            f"The array has shape {block.shape} and `models` has {len(names)} names. It needs a "
            "row per unit and a column per model."
        )
    return names, block


def _numbers(data: Any) -> NDArray[Any]:
    try:
        if np.ma.isMaskedArray(data):
            data = np.ma.filled(data.astype(np.float64), np.nan)
        block = np.asarray(data)
        if block.dtype.kind == "c":
            raise TypeError("complex")
        # float32 is sent as it is: half the bytes, and the service widens it exactly.
        return block if block.dtype == np.float32 else block.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InvalidInputError(
            "The values must be real numbers, with the same count in every row."
        ) from None


def _arrow_column(name: str, column: Any) -> pa.ChunkedArray:
    if hasattr(column, "to_arrow"):
        column = column.to_arrow()
    elif not isinstance(column, pa.Array | pa.ChunkedArray):
        if not hasattr(column, "__len__") or getattr(column, "ndim", 1) != 1:
            raise InvalidInputError(f"{name!r} must hold one value per row.")
        try:
            column = pa.array(column, from_pandas=False)
        except (pa.ArrowException, OverflowError, TypeError):
            # Ids of mixed or unusual types. The service reads ids as text, and numbers from text.
            column = pa.array([None if _is_missing(cell) else str(cell) for cell in column])
    if isinstance(column.type, pa.BaseExtensionType):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()])
    if pa.types.is_floating(column.type) and name.rstrip("_") in ID_COLUMNS:
        column = pa.array(np.asarray(column), from_pandas=True)  # NaN is a missing id.
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _is_missing(cell: Any) -> bool:
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT"))
