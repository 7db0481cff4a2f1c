"""Linking the equal rows of two signatures: as they stand, centred, and with repeats set aside."""

import numpy as np

from stackledger.domain.overlap.evidence import CHANCE, find_links
from stackledger.domain.overlap.hashing import GRID_SHIFT
from stackledger.domain.overlap.links import Links
from stackledger.domain.overlap.repeats import Repeats, too_many_shared
from stackledger.domain.overlap.side import Side, variety
from stackledger.domain.overlap.signature import Signature, points_of, usual_slack

# Once an overlap is certain, missing a further unit is the worse mistake.
_CHANCE_OF_MORE = 1e-2
_MAX_COLUMNS = 12
_CELL_IN_SLACKS = 32


def sides_of(one: Signature, other: Signature, columns: list[tuple[str, str]]) -> tuple[Side, Side]:
    """`columns` pairs the names to compare. Of many, the most varied are enough."""
    if len(columns) > _MAX_COLUMNS:
        shares = variety(one.block([name for name, _ in columns], slice(Side.SAMPLE)))
        columns = [columns[i] for i in np.argsort(-shares, kind="stable")[:_MAX_COLUMNS]]
    names, other_names = zip(*columns, strict=True)
    return Side.of(one, list(names)), Side.of(other, list(other_names))


def match_rows(
    one: Signature, other: Signature, columns: list[tuple[str, str]], *, whole: bool
) -> Links | None:
    """`whole` says that the columns stand for the whole matrices."""
    first, second = sides_of(one, other, columns)
    has_levels = one.has_levels and other.has_levels
    centrings = [False] if has_levels else []
    if len(columns) > 1 and (one.is_log or not has_levels):
        centrings.append(True)
    return _match_all(first, second, centrings, whole) or _match_distinct(first, second, centrings)


def _match_all(first: Side, second: Side, centrings: list[bool], whole: bool) -> Links | None:
    """Rows are set aside as they are found, since one upload may disguise some and not others."""
    found: list[Links] = []
    for centred in centrings:
        while len(first.rows) and len(second.rows):
            chance = _CHANCE_OF_MORE if found else CHANCE
            links = find_links(first, second, centred, chance, whole=whole and not found)
            if links is None:
                break
            rows, other_rows = first.rows[links.rows], second.rows[links.other_rows]
            found.append(Links(rows, links.units, other_rows, links.other_units))
            first, second = first.without(links.rows), second.without(links.other_rows)
    return Links.joined(found) if found else None


def _match_distinct(first: Side, second: Side, centrings: list[bool]) -> Links | None:
    """As after a resample, or a row pasted twice, where repeats hide rows that are precise."""
    here, there = Repeats.of(first.block), Repeats.of(second.block)
    if not (here.n_pairs or there.n_pairs) or not (first.is_precise and second.is_precise):
        return None
    width = _CELL_IN_SLACKS * max(usual_slack(first.slack), usual_slack(second.slack))
    distinct = first.only(here.first_rows), second.only(there.first_rows)
    for centred in centrings:
        # Rows are linked within rounding, so rows that are merely close count as repeats too.
        near, other_near = (
            Repeats.of(np.floor(points_of(side.block, centred=centred) / width + GRID_SHIFT))
            for side in (first, second)
        )
        most = min(len(near.counts), len(other_near.counts))
        if not too_many_shared(near, other_near, most):
            continue
        links = find_links(*distinct, centred, CHANCE, whole=False)
        if links and too_many_shared(
            near, other_near, min(most, links.n_rows, links.flipped().n_rows)
        ):
            return links.spread(here.kind_of_row).flipped().spread(there.kind_of_row).flipped()
    return None
