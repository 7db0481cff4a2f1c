"""How finely values are really given: 0.8 has one digit, even when it is sent as its logarithm."""

import numpy as np

from stackledger.stacking.arrays import Floats

_DIGITS = np.arange(1, 11)
_NOISE = 1e-13
_DENOMINATORS = np.array([*range(1, 101), 200, 500, 1000], dtype=np.float64)


def resolution(values: Floats, *, is_log: bool) -> Floats:
    """Per cell, the step of the coarsest grid that it lies on; infinite for 0 and infinities."""
    with np.errstate(all="ignore"):
        step = _decimal_step(values)
        if not is_log:
            return np.maximum(step, _fraction_step(values, step))
        step = np.maximum(np.maximum(step, _decimal_step(2 * values) / 2), _NOISE / 100)
        density = np.exp(values)
        density_step = np.maximum(_decimal_step(density), _fraction_step(density, step * density))
        representable = (density > 1e-300) & (density < 1e300)
        return np.where(representable, np.maximum(step, density_step / density), step)


def _decimal_step(values: Floats) -> Floats:
    size = np.abs(values)[..., None]
    steps = 10.0 ** (np.floor(np.log10(size)) + 1 - _DIGITS)
    on_grid = np.abs(size - np.round(size / steps) * steps) <= _NOISE * size
    step = np.maximum((steps * on_grid).max(axis=-1), _NOISE / 10 * np.abs(values))
    return np.where(np.isfinite(values) & (values != 0), step, np.inf)


def _fraction_step(values: Floats, error: Floats) -> Floats:
    """Votes of 7 neighbours or 300 trees have many digits and few possible values."""
    scaled = values[..., None] * _DENOMINATORS
    # A denominator counts only where so close a fit would be a surprise.
    allowed = error[..., None] * _DENOMINATORS
    on_grid = (np.abs(scaled - np.round(scaled)) <= allowed) & (allowed * _DENOMINATORS < 0.01)
    step: Floats = ((on_grid & (np.round(scaled) != 0)) / _DENOMINATORS).max(axis=-1)
    return step
