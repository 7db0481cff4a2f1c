"""Whether a test set could come from the same models, on the same scale, as a stacking set.

Honest sets drift, so a column's distribution counts as changed only if the change is beyond chance
and large, and is either extreme or removed by undoing a known mistake.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from stackledger.stacking.arrays import Floats, Mask

SAMPLED_ROWS = 1500

_LEVELS = (np.arange(20) + 0.5) / 20
_FEWEST_UNITS = 5
_STRONG, _FAIR, _SLIGHT = 11.0, 8.5, 5.0  # evidence, as a log likelihood ratio
_LARGE, _EXTREME = 0.35, 1.0  # distances, in which a factor of two is 0.69
_FAR_NEARER, _OUT_OF_PROPORTION = 5.0, 10.0  # factors
_HUGE = 1e120  # stands in for infinity, so that differences are numbers

_Undos = dict[Callable[[Floats], Floats], str]  # and how the values look before it
_Findings = Iterator[tuple[Mask, str, str]]  # the columns, what they hold, and what is wrong

_IN_SAMPLE = "models were trained on the test rows"
_DOUBLED = "times about 2, as with a stray factor, or a stacking set in base 10 or in-sample"
_HALVED = f"times about 1/2, as with a stray factor or logs to base 10, or when {_IN_SAMPLE}"
_FACTORS = {
    -1: "with the sign flipped, as when losses are declared as log_density",
    -2: "times -2, as when -2 log-likelihoods are declared as log_density",
    -0.5: "times -1/2, as when log densities are declared as minus_two_log",
    **dict.fromkeys([2, np.log(10)], _DOUBLED),
    **dict.fromkeys([0.5, 1 / np.log(10)], _HALVED),
}
_SCORE_UNDOS: _Undos = {
    **{partial(np.multiply, 1 / factor): look for factor, look in _FACTORS.items()},
    np.log: "exponentiated, as when probabilities or densities are declared as log_density",
    np.exp: "logged, as when the stacking set's probabilities are declared as log_density",
    lambda values: -np.exp(values): "negated and logged, as when losses are declared as density",
}
_PREDICTION_UNDOS: _Undos = {
    np.negative: "with the sign flipped, unlike the outcomes",
    partial(np.multiply, 0.5): "doubled, unlike the outcomes",
    partial(np.multiply, 2): f"halved, as when their scale differs or {_IN_SAMPLE}",
    np.exp: "on a log scale, unlike the outcomes",
    np.log: "exponentiated, unlike the outcomes",
}
_SHIFTED = "look shifted, as when one set has other units, lacks a Jacobian, or is in-sample"
_RESCALED = "are of another size than the stacking set's, as with other units or a log scale"
_TOO_GOOD = f"are far below the stacking set's, as when {_IN_SAMPLE}"
_TOO_BAD = "are far above the stacking set's, as when one set is shifted, rescaled or in-sample"


class Sample(NamedTuple):
    """`values` are NaN where a forecast is missing."""

    models: tuple[str, ...]
    values: Floats
    y: Floats | None
    n_units: int
    record_counts: Floats | None
    n_periods: int | None = None

    def shared_by(self, columns: list[int]) -> "Sample":
        """Those models, on the rows that all of them forecast."""
        rows = np.flatnonzero(~np.isnan(self.values[:, columns]).any(axis=1))
        return Sample(
            tuple(self.models[at] for at in columns),
            self.values[:, columns][rows],
            None if self.y is None else self.y[rows],
            -(-self.n_units * len(rows) // len(self.values)),
            None if self.record_counts is None else self.record_counts[rows],
            self.n_periods,
        )


def likely_mistake(stacking: Sample, test: Sample) -> str | None:
    """A sentence on what seems wrong, with no figure from the sealed values; None if nothing."""
    blamed: dict[tuple[str, str], set[str]] = {}
    for old, new in _complete_parts(stacking, test):
        if found := _first_finding(old, new):
            columns, noun, cause = found
            # One flag stands for all the models where the outcomes are at fault.
            columns = np.broadcast_to(columns, len(new.models))
            blamed.setdefault((noun, cause), set()).update(compress(new.models, columns))
    if not blamed:
        return None
    (noun, cause), models = max(blamed.items(), key=lambda item: len(item[1]))
    if len(models) > len(test.models) / 2:
        return f"Its {noun} {cause}."
    named = [repr(model) for model in test.models if model in models][:3]
    return f"Its {noun} for {' and '.join(named + ['others'] * (len(models) > 3))} {cause}."


def _complete_parts(stacking: Sample, test: Sample) -> Iterator[tuple[Sample, Sample]]:
    """Models that forecast the same rows go together, so that no cell has to be made up."""
    old, new = (~np.isnan(one.values) for one in (stacking, test))
    if old.all() and new.all():
        yield stacking, test
        return
    alike: dict[bytes, list[int]] = {}
    for at, rows in enumerate(np.vstack([old, new]).T):
        alike.setdefault(rows.tobytes(), []).append(at)
    parts = list(alike.values())
    if test.y is None and len(parts) > 1:
        # A wrong score shows best beside others, so each part also meets its two closest peers.
        shared = np.minimum(1.0 * old.T @ old, 1.0 * new.T @ new)
        for part in alike.values():
            peers = [
                int(at) for at in np.argsort(-shared[part[0]], kind="stable") if at not in part
            ]
            if (joined := sorted(part + peers[:2])) not in parts:
                parts.append(joined)
    for part in parts:
        yield stacking.shared_by(part), test.shared_by(part)


def _first_finding(stacking: Sample, test: Sample) -> tuple[Mask, str, str] | None:
    if min(stacking.n_units, test.n_units) < _FEWEST_UNITS:
        return None
    # The rows of a subject are taken to be correlated by a half.
    units = np.array([[2 / (1 / one.n_units + 1 / len(one.values))] for one in (stacking, test)])
    is_panel = test.y is not None and test.n_periods is not None and test.n_periods < units[1, 0]
    if is_panel:
        # Forecasts for one week all miss the same turn, so a week is worth about one unit.
        units[1] = test.n_periods
    # However large one side is, a handful of units on the other proves little.
    units = np.fmin(units, 4 * units.min())
    findings = (_in_scores if test.y is None else _in_predictions)(stacking, test, units)
    if is_panel:
        findings = chain(_against_outcomes(stacking, test), findings)
    with np.errstate(all="ignore"):
        return next((each for each in findings if each[0].any()), None)


def _sorted(values: Floats) -> Floats:
    """Columns in order. The log of a negative number goes to the bottom."""
    return np.sort(np.fmin(np.fmax(values, -_HUGE, order="F"), _HUGE), axis=0)


def _quantiles(ordered: Floats) -> Floats:
    return ordered[(_LEVELS * len(ordered)).astype(np.intp)]


class _Comparison:
    """The same columns in the stacking set (old) and in the test set (new)."""

    def __init__(self, old: Floats, new: Floats, units: Floats, evidence: float = _STRONG) -> None:
        self.sides, self.units = (_sorted(old), _sorted(new)), units
        self.needed = evidence + np.log(old.shape[1])
        self.old, self.new = map(_quantiles, self.sides)
        self.old_median, self.new_median = (side[len(side) // 2] for side in self.sides)
        self.shift = self.new_median - self.old_median

    def distance(self, resolution: Floats | float, quantiles: Floats) -> Floats:
        """Their mean log ratio to the old ones. Values below `resolution` count for little."""
        apart = np.arcsinh(quantiles / resolution) - np.arcsinh(self.old / resolution)
        return np.asarray(np.fmin(np.abs(apart), 3).mean(axis=0))

    def growth(self, floor: float = 0) -> Floats:
        """The ratio of the means, without the top tail."""
        old, new = (side[:-1].mean(axis=0) + floor for side in (self.old, self.new))
        return np.asarray(new / old)

    def beyond_chance(self, columns: Mask, slack: float = 0) -> Mask:
        """Those of the columns that some cut divides very differently, even if moved by `slack`."""
        found = np.zeros_like(columns)
        for at in np.flatnonzero(columns):
            cuts = np.concatenate([self.old[:, at], self.new[:, at]])
            cuts = cuts + np.outer([0, -slack, slack], np.abs(cuts))
            old, new = (side[:, at].searchsorted(cuts, "right") / len(side) for side in self.sides)
            below = np.array([old[0], old[0].clip(new[1], new[2])])
            pooled = (self.units * below).sum(axis=0) / self.units.sum()
            gain = entr(pooled) + entr(1 - pooled) - entr(below) - entr(1 - below)
            found[at] = (self.units * gain).sum(axis=0).max() > self.needed
        return found

    def explained(
        self, resolution: Floats | float, undos: _Undos, values: Floats, less: Floats | float = 0
    ) -> tuple[Mask, str]:
        """The columns that the best of the undos mends, and the cause. New is `values - less`."""
        before = self.distance(resolution, self.new)
        changed = self.beyond_chance(before > _LARGE)
        if not changed.any():
            return changed, ""
        undone = (_quantiles(_sorted(undo(values) - less)) for undo in undos)
        after = np.array([self.distance(resolution, quantiles) for quantiles in undone])
        mended = (before - after > _LARGE) & (after < before / 2)
        best = np.argmax(((before - after) * mended).sum(axis=1))
        found = mended[best] & (mended[best] & changed).any()
        # A shift fits almost anything, so it never stops a set here, but it may be the better name.
        shifted = self.distance(resolution, self.new - self.shift)
        if found.any() and (after[best] - np.fmin(shifted + 0.05, 0.6))[found].mean() > 0:
            return changed, _SHIFTED
        return found, f"look like the stacking set's {list(undos.values())[best]}"


def _peers(values: Floats) -> Floats:
    """What the other models say of each row."""
    if values.shape[1] == 2:
        return values[:, ::-1]
    return np.sort(values, axis=1)[:, [values.shape[1] // 2]]


def _rescaled_votes(levels: _Comparison) -> _Findings:
    """Shares of votes recur exactly, so they show a factor even among widely spread values."""
    factors = [factor for factor in _FACTORS if factor > 0]
    old, new = levels.sides
    rises = (new[1:] > new[:-1]) & (new[:-1] > -_HUGE) & (new[:-1] < -0.01)
    found = np.zeros((len(factors), old.shape[1]), bool)
    for at in np.flatnonzero((old[1:] == old[:-1]).mean(axis=0) > 0.3):
        shares = new[:-1][rises[:, at], at] / np.c_[[1, *factors]]
        known = old[:, at].searchsorted([shares * (1 + 1e-5), shares * (1 - 1e-5)])
        recurring = (known[1] > known[0]).sum(axis=1)
        found[:, at] = recurring[1:] >= max(3, 3 * recurring[0], 0.7 * shares.shape[1])
    for factor, columns in zip(factors, found, strict=True):
        yield columns, "log densities", f"look like the stacking set's {_FACTORS[factor]}"


def _changed_losses(
    losses: _Comparison, noun: str, fall: float = 2.2, rise: Floats | float = 2.5
) -> _Findings:
    """A forest's in-sample loss is 2.7 times too small. The slack forgives a refitted constant."""
    growth = losses.growth()
    yield losses.beyond_chance(growth < 1 / fall, slack=0.2), noun, _TOO_GOOD
    yield losses.beyond_chance(growth > rise, slack=0.2), noun, _TOO_BAD


def _in_scores(stacking: Sample, test: Sample, units: Floats) -> _Findings:
    old, new = (np.fmax(one.values, -_HUGE) for one in (stacking, test))
    if stacking.record_counts is not None and test.record_counts is not None:
        old = old / np.fmax(stacking.record_counts, 1)[:, None]
        new = new / np.fmax(test.record_counts, 1)[:, None]
    # A wrong factor also stretches the differences between models, which lucky rows do not.
    stretch = np.median(np.ptp(new, axis=1)) / np.median(np.ptp(old, axis=1))
    evidence = _FAIR if abs(np.log(stretch)) > np.log(1.6) else _STRONG
    noun, levels = "log densities", _Comparison(old, new, units, evidence)
    may_be_probabilities = old.max() <= 0, new.max() <= 0
    # Probabilities crowd towards one, whereas a density of one is nothing special.
    columns, cause = levels.explained(0.05 if any(may_be_probabilities) else 0.2, _SCORE_UNDOS, new)
    yield columns, noun, cause
    if units.min() >= 15:  # a few round numbers can be each other's double by chance
        yield from _rescaled_votes(levels)
    if all(may_be_probabilities):
        misses = _Comparison(-np.expm1(old), -np.expm1(new), units)
        yield from _changed_losses(misses, "losses")
    if len(test.models) > 1:
        # Rows differ far more than models do, so one wrong column shows best against its peers.
        gaps = _Comparison(old - _peers(old), new - _peers(new), units)
        resolution = 0.4 + 0.15 * np.sort(np.abs(levels.old_median))[(len(test.models) - 1) // 2]
        columns, cause = gaps.explained(resolution, _SCORE_UNDOS, new, _peers(new))
        yield columns, noun, cause
        apart = gaps.beyond_chance(gaps.distance(resolution, gaps.new) > _EXTREME)
        moved = np.abs(levels.shift) * apart
        yield apart & (moved >= moved.max() / 2), noun, _SHIFTED
    far = (levels.distance(1, levels.new) > _EXTREME) & (np.abs(levels.shift) > 2)
    yield levels.beyond_chance(far), noun, _SHIFTED


def _against_outcomes(stacking: Sample, test: Sample) -> _Findings:
    """What a few periods can show: predictions that an undo brings far nearer to their outcomes,
    or whose size is out of all proportion to them, as in the stacking set it is not."""

    def gains(one: Sample) -> Floats:
        assert one.y is not None
        tried = [one.values, *(undo(one.values) for undo in _PREDICTION_UNDOS)]
        errors = np.median(np.nan_to_num(np.abs(tried - one.y[:, None]), nan=np.inf), axis=1)
        ratio = np.abs(one.values).mean(axis=0) / np.abs(one.y).mean()
        return np.vstack([errors[0] / errors[1:], np.fmax(ratio, 1 / ratio)])

    looks = [f"look like the stacking set's {look}" for look in _PREDICTION_UNDOS.values()]
    found = gains(test) / np.fmax(gains(stacking), 1)
    for gain, cause in zip(found, [*looks, _RESCALED], strict=True):
        yield (
            gain > (_OUT_OF_PROPORTION if cause == _RESCALED else _FAR_NEARER),
            "predictions",
            cause,
        )


def _in_predictions(stacking: Sample, test: Sample, units: Floats) -> _Findings:
    assert stacking.y is not None
    assert test.y is not None
    old_y, new_y = stacking.y[:, None], test.y[:, None]
    errors = _Comparison(stacking.values - old_y, test.values - new_y, units)
    losses = _Comparison(np.abs(errors.sides[0]), np.abs(errors.sides[1]), units)
    resolution = np.fmin(losses.old_median, losses.new_median) / 2 + 1 / _HUGE
    columns, cause = errors.explained(resolution, _PREDICTION_UNDOS, test.values, new_y)
    yield columns, "predictions", cause

    sizes = _Comparison(np.abs(stacking.values), np.abs(test.values), units)
    # The floor is for a model that predicts about zero, and so may change by any factor.
    growth = np.log(sizes.growth(floor=min(np.abs(old_y).mean(), np.abs(new_y).mean()) / 10))
    trend, nonzero = 0.0, np.array([[np.mean(old_y != 0)], [np.mean(new_y != 0)]])
    if nonzero.all():
        old, new = (np.abs(y[y != 0])[:, None] for y in (old_y, new_y))
        amounts = _Comparison(old, new, units * nonzero)
        trend = np.log(amounts.growth()[0])
        unfollowed = min(abs(trend), np.abs(trend - growth).min()) > np.log(4)
        rescaled = np.array([unfollowed or abs(trend) > np.log(50)])
        yield amounts.beyond_chance(rescaled), "outcomes", _RESCALED
    unfollowed_by_outcomes = np.fmin(np.abs(growth), np.abs(growth - trend)) > np.log(4)
    yield sizes.beyond_chance(unfollowed_by_outcomes), "predictions", _RESCALED

    outcomes = _Comparison(old_y, new_y, units, _SLIGHT)
    moved = np.abs(outcomes.new - outcomes.old).mean(axis=0) > 0.4 * outcomes.old.std()
    if outcomes.beyond_chance(moved).any():
        # Where the outcomes move, as in a time series, honest errors change severalfold.
        widened = np.ptp(errors.new, axis=0) / np.ptp(errors.old, axis=0)
        yield from _changed_losses(losses, "errors", fall=10, rise=10 * np.fmax(widened, 1))
    else:
        yield from _changed_losses(losses, "errors")
