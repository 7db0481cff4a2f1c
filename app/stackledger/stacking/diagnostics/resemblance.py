"""Which models are alike, and why a model got no weight."""

from dataclasses import dataclass

import numpy as np

from stackledger.schemas.common import Number
from stackledger.stacking.arrays import Floats
from stackledger.stacking.diagnostics.surface import Surface

NEAR_DUPLICATE = 0.01


@dataclass(frozen=True)
class ZeroWeight:
    """Why a model is out.

    `slope` is the objective lost per unit of weight that it is given. `gradient_ratio`, for scores,
    is g/n: it would enter above 1. `swap_loss` is the objective lost if it took all the weight of
    the model in the stack that it most `resembles`.
    """

    slope: Number
    gradient_ratio: Number | None
    resembles: str | None
    swap_loss: Number | None


def distances(surface: Surface) -> Floats:
    """The root mean square difference between each two models: of log densities, or of
    predictions as a share of the stack's own error."""
    data, rows = surface.data, surface.rows
    shares = surface.mass / surface.mass.sum()
    if data.cell_type.is_log:
        # Large shortfalls are compressed, so that one impossible row does not decide it.
        logs = data.values.T[:, rows]
        with np.errstate(over="ignore"):
            lines = np.log1p((logs.max(axis=0) - logs).clip(max=1e6))
    else:
        error = np.sqrt((data.outcomes[rows] - surface.fitted[rows]) ** 2 @ shares)
        lines = surface.lines[:, rows] - surface.fitted[rows]
        lines /= max(error, 1e-8 * np.abs(lines).max()) or 1.0
    lines *= np.sqrt(shares)
    gram = lines @ lines.T
    return np.asarray(np.sqrt((gram.diagonal() + gram.diagonal()[:, None] - 2 * gram).clip(0)))


def near_duplicates(models: tuple[str, ...], apart: Floats) -> dict[str, str]:
    """Each model that has a near copy, with the nearest."""
    apart = apart + np.diag(np.full(len(models), np.inf))
    return {
        model: models[nearest]
        for model, nearest, line in zip(models, apart.argmin(axis=1), apart, strict=True)
        if line[nearest] < NEAR_DUPLICATE
    }


def explain_zeros(surface: Surface, apart: Floats) -> dict[str, ZeroWeight]:
    data, weights = surface.data, surface.weights
    zeros, kept = np.flatnonzero(~surface.free), surface.free_models
    slopes = surface.gradient[zeros].clip(0).tolist()
    if not len(kept):
        return {
            data.models[zero]: ZeroWeight(slope, None, None, None)
            for zero, slope in zip(zeros, slopes, strict=True)
        }
    alike = kept[apart[np.ix_(zeros, kept)].argmin(axis=1)]
    rise = surface.rise_along(surface.raising(zeros, -surface.selector(alike)))
    losses, mass = rise(weights[alike]).clip(0).tolist(), float(data.mass.sum())
    return {
        data.models[zero]: ZeroWeight(
            slope,
            max(0.0, 1 - slope / mass) if data.cell_type.is_log else None,
            data.models[twin],
            loss,
        )
        for zero, slope, twin, loss in zip(zeros, slopes, alike, losses, strict=True)
    }
