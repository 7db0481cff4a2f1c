"""Overlap by value, whatever the ids and cohorts say."""

import math

import numpy as np

from stackledger.domain.overlap.alignment import alignments
from stackledger.domain.overlap.changed_columns import unchanged_columns
from stackledger.domain.overlap.compared_matrix import ComparedMatrix
from stackledger.domain.overlap.links import Links
from stackledger.domain.overlap.precision import resolution
from stackledger.domain.overlap.rows import match_rows
from stackledger.domain.overlap.screen import may_share_rows, shared_columns
from stackledger.domain.overlap.sequences import match_run, same_outcomes
from stackledger.domain.overlap.signature import anchors_of
from stackledger.stacking.arrays import Floats
from stackledger.stacking.cell_types.predictions import OUTCOME

_CHANCE = 1e-6
_SAMPLE = 64


def match_values(one: ComparedMatrix, other: ComparedMatrix) -> Links | None:
    if one.is_prediction != other.is_prediction:
        return None
    if _same_bytes(one, other) or same_outcomes(one, other):
        return Links.row_for_row(one.n_rows)
    if links := _match_signatures(one, other):
        return links
    if one.is_prediction or one.unit == other.unit:
        return None
    if one.unit == "observation":
        return _match_sums(one, other)
    links = _match_sums(other, one)
    return links.flipped() if links else None


def _same_bytes(one: ComparedMatrix, other: ComparedMatrix) -> bool:
    return one.layout.values_blob == other.layout.values_blob


def _match_signatures(one: ComparedMatrix, other: ComparedMatrix) -> Links | None:
    shared = shared_columns(one, other)
    by_name = [(name, name) for name in shared]
    links = None
    anchors = tuple(anchors_of(shared))
    if shared and may_share_rows(one, other, anchors):
        links = match_rows(
            one.signature, other.signature, by_name, whole=_covers(one, other, len(shared))
        )
        links = links or match_run(one, other, anchors)
    if not links and 1 < len(unchanged := unchanged_columns(one, other, shared)) < len(shared):
        links = match_rows(
            one.signature, other.signature, [(name, name) for name in unchanged], whole=False
        )
    if links or one.n_rows != other.n_rows:
        return links
    renamed = len(set(shared) - {OUTCOME}) < 2
    for columns in alignments(one, other):
        if set(columns) != set(by_name):
            # Under the same names, a hand-typed matrix and its mirror image are two matrices.
            whole = renamed and _covers(one, other, len(columns))
            if links := match_rows(one.signature, other.signature, columns, whole=whole):
                return links
    return None


def _covers(one: ComparedMatrix, other: ComparedMatrix, n_columns: int) -> bool:
    """Whether so many columns in common make equal rows mean equal matrices."""
    widths = len(one.names), len(other.names)
    return n_columns == min(widths) and (n_columns > 1 or max(widths) == 1)


def _match_sums(records: ComparedMatrix, subjects: ComparedMatrix) -> Links | None:
    if "subjects" in records.layout.ids:
        links = _match_signatures(records.summed, subjects)
        if links:
            return links.spread(records.subject_of_row)
    if _same_totals(records, subjects):
        return Links.all_to_all(records.n_rows, subjects.n_rows)
    return None


def _same_totals(one: ComparedMatrix, other: ComparedMatrix) -> bool:
    """Without subject ids, records and their sums can still be told by their column totals."""
    names = anchors_of(list(one.names & other.names))
    if len(names) < 2:
        return False
    (total, spread, error, step), (other_total, _, other_error, other_step) = (
        _totals(matrix, tuple(names)) for matrix in (one, other)
    )
    usable = np.isfinite(total) & np.isfinite(other_total) & (spread > 0)
    gap = np.abs(total[usable] - other_total[usable])
    if not usable.any() or (gap > error + other_error).any():
        return False
    chances = np.maximum(gap, max(step, other_step)) / spread[usable]
    # Columns are far from independent, so at most two of them count.
    return bool(np.median(chances) ** min(2, len(np.unique(total[usable]))) < _CHANCE)


def _totals(matrix: ComparedMatrix, names: tuple[str, ...]) -> tuple[Floats, Floats, float, float]:
    """Of each column minus the first: its sum, that sum's spread, and the sum's precision."""

    def compute() -> tuple[Floats, Floats, float, float]:
        signature = matrix.signature
        block = signature.block(names)
        steps = resolution(block[:_SAMPLE], is_log=True) if signature.has_levels else np.zeros(1)
        with np.errstate(all="ignore"):
            differences = block[:, 1:] - block[:, :1]
            spread = differences.std(axis=0) * math.sqrt(len(block))
            total = differences.sum(axis=0)
        return total, spread, float(signature.slack(block).sum()), float(np.median(steps))

    return matrix.cached(("totals", names), compute)
