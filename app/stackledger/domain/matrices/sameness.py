"""Whether two matrices are one, but for the order of rows and columns, and arithmetic noise."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stackledger.domain.matrices.labels import spell_ids
from stackledger.readers import canonical_ids
from stackledger.schemas.columns import NUMBER_COLUMNS, IdColumn
from stackledger.stacking import Dataset
from stackledger.stacking.arrays import Floats, Indices, Mask

# Of a number, or of 1 if that is more. The margin lets a difference of exactly 1e-8 through.
NOISE = 1.001e-8
# Small numbers are not all alike: densities of 1e-12 and 1e-20 are 18 apart as log scores.
_NOISE_OF_SMALL_NUMBERS = 1e-4
_SORTINGS = 4
_HUGE = 1e300


def checksum_of(content: Dataset) -> float:
    """It differs by less than 2 * NOISE between matrices that are the same."""
    column = content.reduced().values[:, content.models.index(min(content.models))]
    return float(_compressed(column).mean())


def are_the_same(one: Dataset, other: Dataset, ignoring: Collection[IdColumn | None]) -> bool:
    """Both have the same scale, number of rows and models."""
    labels, other_labels = _labels(one, ignoring), _labels(other, ignoring)
    numbers, other_numbers = _numbers(one), _numbers(other)
    if (
        (one.parts, one.has_missing) != (other.parts, other.has_missing)
        or labels.keys() != other_labels.keys()
        or numbers.keys() != other_numbers.keys()
    ):
        return False
    keys, other_keys = (_row_keys(columns, one.n_rows) for columns in (labels, other_labels))
    sizes = {name: _size(one, name, column) for name, column in numbers.items()}
    rows = other_rows = np.arange(one.n_rows)
    # Rows that sort next to each other can swap places by noise. They part in another order.
    for seed in range(_SORTINGS + 1):
        same = keys[rows] == other_keys[other_rows]
        for name, column in numbers.items():
            same &= _are_close(column[rows], other_numbers[name][other_rows], sizes[name])
        if same.all():
            return True
        if seed and not same.any():
            break
        rows = _sorted(rows[~same], keys, numbers, seed)
        other_rows = _sorted(other_rows[~same], other_keys, other_numbers, seed)
    return False


def _labels(content: Dataset, ignoring: Collection[IdColumn | None]) -> dict[str, pl.Series]:
    ids = {
        f"id {name}": ids for name, ids in spell_ids(content.ids).items() if name not in ignoring
    }
    attributes = sorted(content.attributes.items())
    return ids | {f"attribute {name}": canonical_ids(labels) for name, labels in attributes}


def _numbers(content: Dataset) -> dict[str, Floats]:
    columns = {
        f"model {name} {part}": column
        for name, forecast in zip(content.models, content.forecasts, strict=True)
        for part, column in enumerate(np.atleast_2d(forecast.T))
    }
    return dict(sorted(columns.items())) | content.numbers


def _row_keys(labels: dict[str, pl.Series], n_rows: int) -> NDArray[np.uint64]:
    return pl.DataFrame(labels).hash_rows().to_numpy() if labels else np.zeros(n_rows, np.uint64)


def _size(content: Dataset, name: str, column: Floats) -> float:
    """What a number near zero is measured against."""
    if name in NUMBER_COLUMNS or not content.cell_type.is_log:
        return float(np.abs(np.nan_to_num(column)).mean())
    return 0.0 if content.cell_type.impossible == 0 else 1.0


def _are_close(one: Floats, other: Floats, size: float) -> Mask:
    smaller = np.minimum(np.abs(one), np.abs(other))
    allowed = np.minimum(
        NOISE * np.maximum(smaller, 1.0), _NOISE_OF_SMALL_NUMBERS * np.maximum(smaller, size)
    )
    with np.errstate(invalid="ignore"):
        close: Mask = (
            (one == other) | (np.isnan(one) & np.isnan(other)) | (np.abs(one - other) < allowed)
        )
    return close


def _sorted(
    rows: Indices, keys: NDArray[np.uint64], numbers: dict[str, Floats], seed: int
) -> Indices:
    mixture = np.random.default_rng(seed).normal(size=len(numbers))
    blend = np.zeros(len(rows))
    for share, column in zip(mixture, numbers.values(), strict=True):
        blend += share * _compressed(column[rows])
    order: Indices = rows[np.lexsort([blend, keys[rows]])]
    return order


def _compressed(numbers: Floats) -> Floats:
    """Noise moves each by NOISE at most, however large the number is."""
    return np.arcsinh(np.fmin(np.fmax(numbers, -_HUGE), _HUGE))
