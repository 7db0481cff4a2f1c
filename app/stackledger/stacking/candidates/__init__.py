"""Le and Clarke's data-driven candidates: one model for each explanatory variable."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Seed
from stackledger.stacking.arrays import Floats, Indices, Mask, as_floats
from stackledger.stacking.candidates.basis import Basis
from stackledger.stacking.candidates.smoothers import (
    KERNELS,
    GaussianProcess,
    NadarayaWatson,
    Smoother,
)
from stackledger.stacking.options import OptionSet, choose
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.resampling import stream

__all__ = ["CandidateMatrix", "Candidates", "data_driven_candidates"]

FEWEST_TRAINING_ROWS = 10
SELECTION_FOLDS = 5


@dataclass(frozen=True, eq=False)
class CandidateMatrix:
    """Held-out predictions, ready to upload with `scale=prediction`."""

    models: tuple[str, ...]
    values: Floats
    y: Floats
    row_ids: list[str]


@dataclass(frozen=True, eq=False)
class Candidates:
    """`basis_sizes` counts the functions kept by each model that predicts the test rows."""

    stacking: CandidateMatrix
    test: CandidateMatrix
    basis_sizes: dict[str, int]


class _Counts(OptionSet):
    curves: int = Field(ge=1, le=100)
    folds: int = Field(ge=2)
    seed: Seed


@serial_blas
def data_driven_candidates(
    variables: Mapping[str, ArrayLike],
    y: ArrayLike,
    test_rows: ArrayLike,
    *,
    smoother: str = "nadaraya_watson",
    kernel: str | None = None,
    curves: int = 10,
    folds: int = 5,
    seed: int = 0,
    row_ids: Sequence[object] | None = None,
) -> Candidates:
    """Out-of-fold predictions of the training rows, and predictions of `test_rows`.

    `test_rows` holds positions, or is a mask. `smoother` is `nadaraya_watson`, or
    `gaussian_process` with a `kernel` of `rbf` or `polynomial`. Everything that sees y, from the
    bandwidth to the size of the basis, is redone inside each fold. Row ids count from 1 by default.
    """
    outcomes = _column(y, "y", None)
    columns = {name: _column(variables[name], name, len(outcomes)) for name in variables}
    ids = [str(name) for name in (range(1, len(outcomes) + 1) if row_ids is None else row_ids)]
    if not columns or len(ids) != len(outcomes):
        raise InvalidInputError("Give at least one variable, and as many `row_ids` as rows.")
    is_test = _test_mask(test_rows, len(outcomes))
    training, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    _Counts.of({"curves": curves, "folds": folds, "seed": seed})
    if folds > len(training):
        raise InvalidInputError(f"`folds` cannot be more than the {len(training)} training rows.")
    recipe = _Recipe(_smoother(smoother, kernel), curves, outcomes)

    values, sizes = np.empty((len(outcomes), len(columns)), order="F"), {}
    splits = _splits(training, folds, stream(seed))
    for column, (name, x) in enumerate(columns.items()):
        for fold, (seen, unseen) in enumerate([*splits, (training, test)]):
            values[unseen, column], sizes[name] = recipe.predict(
                x, seen, unseen, stream(seed, column, fold)
            )
    stacking, held_out = (
        CandidateMatrix(tuple(columns), values[rows], outcomes[rows], [ids[row] for row in rows])
        for rows in (training, test)
    )
    return Candidates(stacking, held_out, sizes)


@dataclass(frozen=True, eq=False)
class _Recipe:
    smoother: Callable[[Floats, Floats], Smoother]
    curves: int
    y: Floats

    def predict(
        self, x: Floats, seen: Indices, unseen: Indices, generator: np.random.Generator
    ) -> tuple[Floats, int]:
        """Predictions from the number of functions with the least cross-validated error."""

        def at_each_size(fitted: Indices, predicted: Indices) -> Floats:
            basis = Basis(x[fitted], self.y[fitted], self.smoother, self.curves, generator)
            return basis.predict(x[predicted], range(1, self.curves + 1))

        errors = np.zeros(self.curves)
        for fitted, predicted in _splits(seen, SELECTION_FOLDS, generator):
            errors += ((at_each_size(fitted, predicted).T - self.y[predicted]) ** 2).sum(axis=1)
        best = int(errors.argmin())
        return at_each_size(seen, unseen)[:, best], best + 1


def _splits(
    rows: Indices, folds: int, generator: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    fold_of_row = generator.permutation(len(rows)) % folds
    return [(rows[fold_of_row != fold], rows[fold_of_row == fold]) for fold in range(folds)]


def _smoother(name: str, kernel: str | None) -> Callable[[Floats, Floats], Smoother]:
    smoothers = {"nadaraya_watson": NadarayaWatson, "gaussian_process": GaussianProcess}
    if choose("smoother", name, smoothers, "for candidates") is GaussianProcess:
        kernel = choose("kernel", kernel, {each: each for each in KERNELS}, "for this smoother")
        return partial(GaussianProcess, kernel=kernel)
    if kernel is not None:
        raise InvalidInputError(f"'kernel' would be ignored with smoother={name}; leave it out.")
    return NadarayaWatson


def _column(values: ArrayLike, name: str, length: int | None) -> Floats:
    column = as_floats(values, repr(name))
    if column.ndim != 1 or length not in (None, len(column)) or not np.isfinite(column).all():
        raise InvalidInputError(f"{name!r} must have one finite number for each row.")
    return column


def _test_mask(test_rows: ArrayLike, n_rows: int) -> Mask:
    mask = np.zeros(n_rows, dtype=bool)
    try:
        mask[np.asarray(test_rows)] = True
    except IndexError as error:
        raise InvalidInputError(
            f"`test_rows` must be positions below {n_rows}, or a mask of that length."
        ) from error
    if not mask.any() or n_rows - mask.sum() < FEWEST_TRAINING_ROWS:
        raise InvalidInputError(
            f"Choose at least one test row, and leave at least {FEWEST_TRAINING_ROWS} to train on."
        )
    return mask
