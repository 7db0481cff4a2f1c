"""Which rows of which test sets a fit may be scored on. No option lets a spent unit through."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from stackledger.domain.guard import refusals
from stackledger.domain.guard.compatibility import (
    require_compatible,
    require_test_set,
    rows_ahead_of,
)
from stackledger.domain.guard.history import Histories, History, pack_rows
from stackledger.domain.guard.series_units import rows_used_by_series
from stackledger.domain.ledger.identity import Look, scoring_fingerprint
from stackledger.domain.matrices.codec import decode_numbers
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.errors import RefusedError
from stackledger.schemas.fits import FitSummary
from stackledger.stacking.arrays import Mask

# The rows that a rule bars, and its refusal, given those rows and the number that no rule bars.
_Bar = tuple[Mask, Callable[[Mask, int], RefusedError]]


@dataclass(frozen=True)
class Batch:
    history: History
    admitted: Mask
    scored: Mask
    """The admitted rows, less those that an older batch holds too."""

    @property
    def test(self) -> StoredMatrix:
        return self.history.matrix


@dataclass(frozen=True)
class Admission:
    fits: Sequence[FitSummary]
    stacking_sets: Sequence[StoredMatrix | None]
    batches: list[Batch]
    n_excluded: int
    n_repeated: int
    is_exploratory: bool

    @cached_property
    def looks(self) -> list[Look]:
        return [
            (fit.id, batch.test.id, pack_rows(batch.admitted))
            for fit in self.fits
            for batch in self.batches
        ]

    @cached_property
    def fingerprint(self) -> str:
        once = [pack_rows(b.scored) for b in self.batches if (b.scored != b.admitted).any()]
        return scoring_fingerprint(self.looks, exploratory=self.is_exploratory or None, once=once)


@dataclass(frozen=True)
class Application:
    """A request to score the first of `fits` beside the others."""

    fits: Sequence[FitSummary]
    matrix_ids: Sequence[str]
    exclude_touched: bool
    exploratory: bool | None
    """None where there is no such option."""
    minds_doubts: bool = True

    def admit(self, histories: Histories) -> Admission:
        histories.load([*self.matrix_ids, *(fit.matrix_id for fit in self.fits if fit.matrix_id)])
        tests = sorted(map(histories.__getitem__, set(self.matrix_ids)), key=lambda h: h.matrix.seq)
        for history in tests:
            require_test_set(self.fits, history.matrix)
        sets = [histories[fit.matrix_id].matrix if fit.matrix_id else None for fit in self.fits]
        batches: list[Batch] = []
        bars: list[_Bar] = []
        n_excluded, n_repeated, is_exploratory = 0, 0, False
        for history in tests:
            repeated = _rows_scored_in(history, batches)
            seen = self._seen(history)
            found = [bar for bar in self._bars(history, sets, batches, repeated) if bar[0].any()]
            barred = np.logical_or.reduce([np.zeros_like(seen), *(rows for rows, _ in found)])
            # A late copy of what an older batch scores is no fault, and no look either.
            admitted = ~barred & ~(seen & repeated)
            scored = admitted & ~repeated
            bars += found
            n_excluded += int(barred.sum())
            n_repeated += int((repeated & ~barred).sum())
            is_exploratory |= bool((seen & scored).any())
            if scored.any():
                batches.append(Batch(history, admitted, scored))
        if bars:
            n_left = sum(int(batch.scored.sum()) for batch in batches) * any(map(_counts, batches))
            if not (self.exclude_touched and n_left):
                rows, refuse = bars[0]
                raise refuse(rows, n_left)
        require_compatible(self.fits, sets, [history.matrix for history in tests])
        return Admission(self.fits, sets, batches, n_excluded, n_repeated, is_exploratory)

    @cached_property
    def _newest(self) -> FitSummary:
        return max(self.fits, key=lambda fit: fit.seq)

    def _seen(self, history: History) -> Mask:
        sources = (history, history.doubts) if self.minds_doubts else (history,)
        return history.rows_of(use for h in sources for use in h.looks_before(self._newest.seq))

    def _bars(
        self,
        history: History,
        stacking_sets: Sequence[StoredMatrix | None],
        older: list[Batch],
        repeated: Mask,
    ) -> Iterator[_Bar]:
        refuse: Callable[[Mask, int], RefusedError]
        yield history.spent, partial(refusals.test_set_spent, history)
        for name, rows in rows_used_by_series(history):
            yield rows, partial(refusals.used_by_series, history, name=name)
        for fit, stacking_set in zip(self.fits, stacking_sets, strict=True):
            learnt_until = fit.series and fit.series.latest_time
            if time := stacking_set.stated("latest_time") if stacking_set else learnt_until:
                refuse = partial(refusals.look_ahead, history, fit=fit, time=time)
                yield rows_ahead_of(history, time), refuse
        doubts, fit = history.doubts, self._newest
        doubted = list(doubts.fits)
        if not self.exploratory:
            may_explore = self.exploratory is not None
            refuse = partial(refusals.changed_after_look, history, fit=fit, may_explore=may_explore)
            yield history.rows_of(history.looks_before(fit.seq)) & ~repeated, refuse
            doubted += doubts.looks_before(fit.seq)
        if self.minds_doubts:
            others = [use.matrix_id for use in doubted]
            others += [batch.test.id for batch in older if batch.test.id in doubts.holders]
            rows = doubts.rows_of(doubted) | _rows_scored_in(doubts, older)
            yield rows, partial(refusals.overlap_undecided, doubts, others=others)


def _rows_scored_in(history: History, batches: list[Batch]) -> Mask:
    rows = np.zeros(history.matrix.n_rows, dtype=bool)
    for batch in batches:
        if batch.test.id in history.holders:
            for origin, scored in _by_origin(history, batch):
                rows |= origin & history.rows_in(batch.test.id, pack_rows(scored))
    return rows


def _by_origin(history: History, batch: Batch) -> Iterator[tuple[Mask | bool, Mask]]:
    """Forecasts of one outcome from two origins are two forecasts, as they are in one matrix."""
    matrices = history.matrix, batch.test
    if any("origins" not in matrix.named_ids for matrix in matrices):
        yield True, batch.scored
        return
    here, there = (matrix.load_ids(history.histories.store)["origins"] for matrix in matrices)
    for origin in set(here.unique()) & set(there.unique()):
        yield (here == origin).to_numpy(), batch.scored & (there == origin).to_numpy()


def _counts(batch: Batch) -> bool:
    """Whether any of its rows has weight. An erased matrix is refused later, as that."""
    test = batch.test
    if not test.declared.has_row_weights or test.erased:
        return True
    blobs = batch.history.histories.store.blobs
    weights = decode_numbers(blobs, test.project, test.layout).row_weights
    return weights is not None and bool(weights[batch.scored].any())
