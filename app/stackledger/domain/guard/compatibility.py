"""Whether fits and test sets go together at all."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
import polars as pl

from stackledger.domain.guard import refusals
from stackledger.domain.guard.history import History
from stackledger.domain.matrices.classes import are_the_same_classes
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.matrices.times import in_order, is_number
from stackledger.errors import IncompatibleTestSetError
from stackledger.schemas.fits import FitSummary
from stackledger.schemas.misspelling import find_misspelling
from stackledger.stacking.arrays import Mask
from stackledger.stacking.combiners import combiner_of
from stackledger.wording import listing

_QUESTION = ("unit", "kind", "outcome", "history")


def require_test_set(fits: Sequence[FitSummary], test: StoredMatrix) -> None:
    for fit in fits:
        if fit.project != test.project:
            raise _incompatible(
                f"Fit {fit.id} is in project {fit.project!r} and the matrix in {test.project!r}.",
                "Upload the test set to the fit's project.",
            )
    if not test.is_test:
        raise refusals.not_a_test_set(test)
    if test.withdrawn:
        test.require_usable()
    if test.superseded_by:
        raise refusals.superseded(test)


def require_compatible(
    fits: Sequence[FitSummary],
    stacking_sets: Sequence[StoredMatrix | None],
    tests: Sequence[StoredMatrix],
) -> None:
    for field in _QUESTION:
        answers: dict[str | None, str] = {}
        for fit, matrix in zip(fits, stacking_sets, strict=True):
            answer = matrix.stated(field) if matrix else getattr(fit, field)
            answers.setdefault(answer, f"Fit {fit.id}")
        for test in tests:
            answers.setdefault(test.stated(field), f"test set {test.label}")
        answers.pop(None, None)
        if len(answers) > 1:
            stated = " and ".join(
                f"{who} has {field} {v!r}" for v, who in list(answers.items())[:2]
            )
            raise _incompatible(
                f"{stated}, so they answer different questions.",
                f"Evaluate on a test set with the fit's {field}.",
                field=field,
            )
    if len({test.declared.has_row_weights for test in tests}) > 1:
        raise _incompatible(
            "Only some of these test sets have row weights, so their rows cannot be added up.",
            "Upload them all with row weights, or all without.",
        )
    _require_same_classes(fits, tests)
    of_each = [fit.levels for fit in fits] + [test.declared.levels for test in tests]
    if len(levels := {tuple(each) for each in of_each if each}) > 1:
        one, other, *_ = levels
        raise _incompatible(
            f"The quantile levels differ in {listing(list(map(str, sorted({*one} ^ {*other}))))}.",
            "Upload it again with the fit's levels, and no others.",
        )
    for fit, test in product(fits, tests):
        _require_columns(fit, test)


def rows_ahead_of(history: History, time: str) -> Mask:
    """The forecasts that were made before an outcome at that time was known."""
    test = history.matrix
    if "origins" not in test.named_ids:
        return np.zeros(test.n_rows, dtype=bool)
    origins = test.load_ids(history.histories.store)["origins"]
    if is_number(origins[0]) != is_number(time):
        raise _incompatible(
            f"The fit's stacking set ends at {time}, and the origins of test set {test.label} are "
            f"such as {origins[0]}.",
            "Upload the test set again with times of the same kind: dates, or numbers.",
        )
    ahead: Mask = in_order(origins) < in_order(pl.Series([time]))[0]
    return ahead


def _require_columns(fit: FitSummary, test: StoredMatrix) -> None:
    combiner = combiner_of(fit)
    missing = [model for model in combiner.needed_models if model not in test.declared.models]
    if missing and not (test.declared.missing and combiner.takes_missing):
        raise _incompatible(
            f"Fit {fit.id} gives weight to {listing(missing, 20)}, which test set {test.label} "
            "lacks.",
            "Upload it again with these models.",
            missing_models=missing,
        )
    if missing and (found := find_misspelling(fit.models, test.declared.models)):
        raise _incompatible(
            f"Fit {fit.id} has the model {found[0]!r}, and test set {test.label} has {found[1]!r}.",
            "Upload it again with that name corrected, or without it if it is another model.",
            missing_models=missing,
        )
    if absent := [n for n in combiner.needed_attributes if n not in test.declared.attributes]:
        raise _incompatible(
            f"The weights of fit {fit.id} depend on {listing(absent)}, and test set {test.label} "
            "has no such attribute.",
            "Upload it again with that column.",
        )


def _require_same_classes(fits: Sequence[FitSummary], tests: Sequence[StoredMatrix]) -> None:
    holders = [(f"fit {fit.id}", fit.classes) for fit in fits if fit.classes]
    holders += [(f"test set {t.label}", t.declared.classes) for t in tests if t.declared.classes]
    for (one, ours), (other, theirs) in pairwise(holders):
        if not are_the_same_classes(theirs, ours):
            raise _incompatible(
                f"The classes of {one} are {listing(ours, 20)}, and those of {other} "
                f"{listing(theirs, 20)}.",
                "Upload it again with the fit's classes, in any order, and without rows of others.",
            )


def _incompatible(cause: str, remedy: str, **facts: object) -> IncompatibleTestSetError:
    return refusals.refusal(IncompatibleTestSetError, cause, {"upload_again": remedy}, **facts)
