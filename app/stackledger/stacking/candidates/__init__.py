"""Le and Clarke's data-driven candidates: one model for each explanatory variable, or pair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Seed
from stackledger.stacking.arrays import Floats, Mask
from stackledger.stacking.candidates.basis import Basis, Regression
from stackledger.stacking.candidates.curves import KERNELS
from stackledger.stacking.candidates.predictor import Candidate, Predictor, column_of, points
from stackledger.stacking.candidates.selection import (
    cross_validated_errors,
    one_step_ahead_errors,
    splits,
)
from stackledger.stacking.candidates.smoothers import GaussianProcess, NadarayaWatson, Smoother
from stackledger.stacking.options import OptionSet, choose
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.resampling import stream

__all__ = ["CandidateMatrix", "Candidates", "Predictor", "data_driven_candidates"]

FEWEST_TRAINING_ROWS = 10
ORDERINGS = 5


@dataclass(frozen=True, eq=False)
class CandidateMatrix:
    """Held-out predictions, ready to upload with `scale=prediction`."""

    models: tuple[str, ...]
    values: Floats
    y: Floats
    row_ids: list[str]


@dataclass(frozen=True, eq=False)
class Candidates:
    """`basis_sizes` counts the functions kept by each model of the `predictor`."""

    stacking: CandidateMatrix
    test: CandidateMatrix | None
    basis_sizes: dict[str, int]
    predictor: Predictor


class _Counts(OptionSet):
    curves: int = Field(ge=1, le=100)
    folds: int = Field(ge=2)
    orderings: int | None = Field(ge=1, le=1000)
    seed: Seed


@serial_blas
def data_driven_candidates(
    variables: Mapping[str, ArrayLike],
    y: ArrayLike,
    test_rows: ArrayLike | None = None,
    *,
    pairs: Sequence[Sequence[str]] = (),
    smoother: str = "nadaraya_watson",
    kernel: str | None = None,
    curves: int = 10,
    selection: str = "cross_validation",
    orderings: int | None = None,
    folds: int = 5,
    seed: int = 0,
    row_ids: Sequence[object] | None = None,
) -> Candidates:
    """Out-of-fold predictions of the training rows, a predictor, and its values on `test_rows`.

    `test_rows` holds positions, or is a mask. Each of `pairs` adds a candidate in two variables,
    named `first*second`. `smoother` is `nadaraya_watson`, or `gaussian_process` with a `kernel` of
    `rbf` or `polynomial`. The size of a basis is chosen by `cross_validation`, or by the error
    `one_step_ahead` over random `orderings`. Everything that sees y, from the bandwidth to that
    size, is redone inside each fold. Row ids count from 1 by default.
    """
    outcomes = column_of(y, "y", None)
    columns = {name: column_of(variables[name], name, len(outcomes)) for name in variables}
    ids = [str(name) for name in (range(1, len(outcomes) + 1) if row_ids is None else row_ids)]
    if not columns or len(ids) != len(outcomes):
        raise InvalidInputError("Give at least one variable, and as many `row_ids` as rows.")
    is_test = _test_mask(test_rows, len(outcomes))
    training, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    _Counts.of({"curves": curves, "folds": folds, "orderings": orderings, "seed": seed})
    if folds > len(training):
        raise InvalidInputError(f"`folds` cannot be more than the {len(training)} training rows.")
    recipe = _Recipe(_smoother(smoother, kernel), curves, _orderings(selection, orderings))

    inputs = _inputs(list(columns), pairs)
    values, sizes, candidates = np.empty((len(outcomes), len(inputs)), order="F"), {}, []
    held_out = splits(training, folds, stream(seed))
    for column, (name, used) in enumerate(inputs.items()):
        x = points(columns, used)
        for fold, (seen, unseen) in enumerate([*held_out, (training, test)]):
            regression, sizes[name] = recipe.fit(
                x[seen], outcomes[seen], stream(seed, column, fold)
            )
            values[unseen, column] = regression.predict(x[unseen])
        candidates.append(Candidate(name, used, regression))
    stacking, tested = (
        CandidateMatrix(tuple(inputs), values[rows], outcomes[rows], [ids[row] for row in rows])
        for rows in (training, test)
    )
    return Candidates(stacking, tested if len(test) else None, sizes, Predictor(candidates))


@dataclass(frozen=True, eq=False)
class _Recipe:
    """Without `orderings`, the size of the basis is cross-validated."""

    smoother: Callable[[Floats, Floats], Smoother]
    curves: int
    orderings: int | None

    def fit(self, x: Floats, y: Floats, generator: np.random.Generator) -> tuple[Regression, int]:
        """With the number of functions that has the least error, and that number."""
        build = partial(Basis, smoother=self.smoother, size=self.curves, generator=generator)
        if self.orderings is None:
            errors = cross_validated_errors(x, y, build, self.curves, generator)
        else:
            orders = [generator.permutation(len(y)) for _ in range(self.orderings)]
            each = [one_step_ahead_errors(x[rows], y[rows], build, self.curves) for rows in orders]
            errors = np.mean(each, axis=0)
        best = int(errors.argmin()) + 1
        return build(x, y).regressions(range(best, best + 1))[0], best


def _inputs(names: list[str], pairs: Sequence[Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """The variables of each candidate."""
    inputs: dict[str, tuple[str, ...]] = {name: (name,) for name in names}
    for pair in pairs:
        if isinstance(pair, str) or not len(pair) == len({*pair} & {*names}) == 2:
            raise InvalidInputError(
                f"Each of `pairs` must name two of the variables, and {pair!r} does not. Write "
                'them as in pairs=[("dose", "age")].'
            )
        if (name := "*".join(pair)) in inputs:
            raise InvalidInputError(f"There would be two candidates named {name!r}. Leave one out.")
        inputs[name] = tuple(pair)
    return inputs


def _orderings(selection: str, orderings: int | None) -> int | None:
    is_ordered = {"cross_validation": False, "one_step_ahead": True}
    if choose("selection", selection, is_ordered, "for candidates"):
        return orderings or ORDERINGS
    if orderings is not None:
        raise InvalidInputError(
            f"'orderings' would be ignored with selection={selection}; leave it out."
        )
    return None


def _smoother(name: str, kernel: str | None) -> Callable[[Floats, Floats], Smoother]:
    smoothers = {"nadaraya_watson": NadarayaWatson, "gaussian_process": GaussianProcess}
    if choose("smoother", name, smoothers, "for candidates") is GaussianProcess:
        chosen = choose("kernel", kernel, {each: each for each in KERNELS}, "for this smoother")
        return partial(GaussianProcess, kernel=chosen)
    if kernel is not None:
        raise InvalidInputError(f"'kernel' would be ignored with smoother={name}; leave it out.")
    return NadarayaWatson


def _test_mask(test_rows: ArrayLike | None, n_rows: int) -> Mask:
    mask = np.zeros(n_rows, dtype=bool)
    try:
        mask[[] if test_rows is None else np.asarray(test_rows)] = True
    except IndexError as error:
        raise InvalidInputError(
            f"`test_rows` must be positions below {n_rows}, or a mask of that length."
        ) from error
    if test_rows is not None and not mask.any():
        raise InvalidInputError("Choose at least one test row, or leave `test_rows` out.")
    if n_rows - mask.sum() < FEWEST_TRAINING_ROWS:
        raise InvalidInputError(f"Leave at least {FEWEST_TRAINING_ROWS} rows to train on.")
    return mask
