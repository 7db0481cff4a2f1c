"""Arrays, frames and dicts as named columns. Nothing large is copied here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stackledger.client.uploads.pandas_index import index_columns
from stackledger.client.uploads.parts import by_part, column_names, stated_parts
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
    data = by_part(data, fields)
    if (named := _named_columns(data)) is None:
        names, block = _array(data, fields.get("models"))
        fields["models"], index = names, fields.pop("index", None)
        if block.ndim == 3:
            names = column_names(names, stated_parts(fields, block.shape[2]))
            block = block.reshape(len(block), -1)
        fields.setdefault("layout", "wide")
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


def cell_rows(
    data: Any, models: Sequence[str] | None, fields: dict[str, Any]
) -> tuple[list[str], Any]:
    """As `model_rows`, for cells of several numbers. Where columns such as `model:class` name the
    parts, it states them in `fields`."""
    is_unnamed = isinstance(data, Mapping) and not any(hasattr(t, "columns") for t in data.values())
    columns = dict(data if is_unnamed else _named_columns(by_part(data, fields)) or ())
    stated = [] if fields.get("classes") is None else list(map(str, fields["classes"]))
    by_model: dict[str, dict[str, Any]] = {}
    for name, column in columns.items():
        model, part = split_column(str(name), stated)
        if part is not None and np.ndim(column) == 1:
            by_model.setdefault(model, {})[part] = column
    if not (by_model or is_unnamed):
        return model_rows(data, models)
    chosen = list(models or by_model or columns)
    if absent := [model for model in chosen if model not in (by_model or columns)]:
        raise InvalidInputError(f"The table has no column {absent[0]!r}.")
    tables = (
        _in_one_order([by_model[m] for m in chosen], fields)
        if by_model
        else map(columns.get, chosen)
    )
    arrays = [np.atleast_1d(_numbers(table)) for table in tables]
    if len({len(array) for array in arrays}) > 1:
        raise InvalidInputError("Every model needs the same number of rows.")
    return chosen, list(zip(*arrays, strict=True))


def _in_one_order(cells: list[dict[str, Any]], fields: dict[str, Any]) -> list[Any]:
    parts = list(dict.fromkeys(part for own in cells for part in own))
    if fields["scale"] == "draws":
        return [np.transpose([*own.values()]) for own in cells]
    if fields["scale"] == "normal":
        parts = ["mean", "sd"]
    elif fields["scale"] == "quantiles":
        fields["levels"] = _numbers(parts)
    elif len(parts) == 1:
        raise InvalidInputError(
            "Give both classes' columns, or one for each model, named as it is."
        )
    else:
        fields["classes"] = parts
    if absent := [part for own in cells for part in parts if part not in own]:
        raise InvalidInputError(f"Each model needs a column MODEL{PART_MARK}{absent[0]}.")
    return [np.transpose([own[part] for part in parts]) for own in cells]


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
