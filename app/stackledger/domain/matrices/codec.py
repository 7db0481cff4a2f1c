"""A matrix as blobs. The same content gives the same bytes, whatever file it came from.

- `values`: a column-major .npy file of float64, with the models first, then the extra columns.
  Where a cell has several numbers, all models' first numbers come before their second.
- `ids` and `attributes`: UTF-8, each label ended by NUL, one column after another.

Ids have their own blob because they outlive an erasure.
"""

import struct
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from stackledger.domain.matrices.labels import Ids
from stackledger.schemas.columns import DOUBTS, IdColumn
from stackledger.stacking import CELL_TYPES
from stackledger.stacking.dataset import Dataset, as_columns
from stackledger.storage.blobs import Blob, Blobs

_NPY_HEADER_BYTES = 128


class Layout(BaseModel):
    """How to read a matrix's blobs."""

    models: tuple[str, ...]
    scale: str
    n_rows: int
    extras: list[str]
    ids: list[IdColumn]
    attributes: list[str]
    values_blob: str
    ids_blob: str | None
    attributes_blob: str | None
    outcomes_sha256: str | None
    """Recognises the same outcomes once they have been erased."""
    parts: tuple[str, ...] = ()
    has_missing: Literal[True] | None = None

    @property
    def n_cells(self) -> int:
        return self.n_rows * len(self.models) * max(1, len(self.parts))

    @property
    def reduced_scale(self) -> str:
        """That of the one number by which the guard knows a cell."""
        return CELL_TYPES[self.scale].reduced_scale if self.parts else self.scale

    def erasable_blobs(self) -> list[str]:
        return [blob for blob in (self.values_blob, self.attributes_blob) if blob]


def encode(content: Dataset) -> tuple[Layout, list[Blob]]:
    attributes = dict(sorted(content.attributes.items()))
    doubts = {role: c for role, c in content.columns.items() if role.partition(".")[0] in DOUBTS}
    extras = content.numbers | doubts
    values = encode_columns(
        [*content.values.T.reshape(-1, content.n_rows), *extras.values()], "<f8"
    )
    ids_blob = _encode_labels("ids", content.ids.values())
    attributes_blob = _encode_labels("attributes", attributes.values())
    layout = Layout(
        models=content.models,
        scale=content.scale,
        parts=content.parts,
        n_rows=content.n_rows,
        extras=list(extras),
        has_missing=content.has_missing or None,
        ids=list(content.ids),
        attributes=list(attributes),
        values_blob=values.sha256,
        ids_blob=ids_blob.sha256 if ids_blob else None,
        attributes_blob=attributes_blob.sha256 if attributes_blob else None,
        outcomes_sha256=None if content.y is None else _outcomes_digest(content.y),
    )
    return layout, [blob for blob in (values, ids_blob, attributes_blob) if blob]


def decode(blobs: Blobs, project: str, layout: Layout) -> Dataset:
    table = decode_columns(blobs.get(project, layout.values_blob), layout.n_rows, "<f8")
    width, depth = layout.n_cells // layout.n_rows, [len(layout.parts)] * bool(layout.parts)
    values = table.T[:width].reshape(*depth, len(layout.models), layout.n_rows).T
    columns: dict[Any, Any] = {
        **dict(zip(layout.extras, table.T[width:], strict=True)),
        **as_columns("attributes", decode_attributes(blobs, project, layout)),
    }
    columns |= decode_ids(blobs, project, layout)
    return Dataset(
        layout.models,
        values,
        scale=layout.scale,
        columns=columns,
        parts=layout.parts,
        has_missing=bool(layout.has_missing),
    )


def decode_numbers(blobs: Blobs, project: str, layout: Layout) -> Dataset:
    """Without ids and attributes, which take far longer to read."""
    unlabelled = {"ids": (), "ids_blob": None, "attributes": (), "attributes_blob": None}
    return decode(blobs, project, layout.model_copy(update=unlabelled))


def decode_ids(blobs: Blobs, project: str, layout: Layout) -> Ids:
    columns = _decode_labels(blobs, project, layout.ids_blob, layout.n_rows)
    return dict(zip(layout.ids, columns, strict=True))


def decode_attributes(blobs: Blobs, project: str, layout: Layout) -> dict[str, pl.Series]:
    columns = _decode_labels(blobs, project, layout.attributes_blob, layout.n_rows)
    return dict(zip(layout.attributes, columns, strict=True))


def encode_columns(columns: list[NDArray[np.float64]], dtype: str) -> Blob:
    # The header is written here, since NumPy is free to change its padding and so our digests.
    shape = (len(columns[0]), len(columns))
    description = f"{{'descr': '{dtype}', 'fortran_order': True, 'shape': {shape}}}"
    prefix = b"\x93NUMPY\x01\x00" + struct.pack("<H", _NPY_HEADER_BYTES - 10)
    header = (prefix + description.encode()).ljust(_NPY_HEADER_BYTES - 1) + b"\n"
    return Blob.of(header, *(np.ascontiguousarray(c, dtype).data.cast("B") for c in columns))


def decode_columns(data: memoryview, n_rows: int, dtype: str) -> NDArray[np.float64]:
    cells = np.frombuffer(data, dtype, offset=_NPY_HEADER_BYTES)
    return cells.reshape(-1, n_rows).T.astype(np.float64, copy=False)


def _outcomes_digest(y: NDArray[np.float64]) -> str:
    with np.errstate(over="ignore"):
        return encode_columns([y], "<f4").sha256


def _encode_labels(kind: str, columns: Iterable[pl.Series]) -> Blob | None:
    """`kind` comes first, so that erasing attributes can never take equal ids with them."""
    texts = [column.str.join("\0").cast(pl.Binary).item() + b"\0" for column in columns]
    return Blob.of(kind.encode() + b"\0", *texts) if texts else None


def _decode_labels(blobs: Blobs, project: str, digest: str | None, n_rows: int) -> list[pl.Series]:
    if digest is None:
        return []
    labels = pl.Series([bytes(blobs.get(project, digest))]).cast(pl.String).str.split("\0")[0]
    return [labels[start : start + n_rows] for start in range(1, len(labels) - 1, n_rows)]
