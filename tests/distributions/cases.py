"""Forecasts whose distributions are known."""

import numpy as np
from scipy import stats

MODELS, LEVELS = ["low", "high", "wide"], [0.05, 0.25, 0.5, 0.75, 0.95]


def normals(seed, n_rows=60):
    """Rows x models x (mean, sd), and the outcomes."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(10, 3, (n_rows, 1))
    means = signal + np.array([-0.7, 0.7, 0]) + rng.normal(0, 0.3, (n_rows, 3))
    sds = [0.8, 0.8, 2] * rng.uniform(0.9, 1.1, (n_rows, 3))
    return np.stack([means, sds], axis=2), signal[:, 0] + rng.normal(size=n_rows)


def declared(scale, seed, n_rows=60):
    """The fields of an upload as JSON."""
    cells, y = normals(seed, n_rows)
    means, sds = cells[..., :1], cells[..., 1:]
    values = {
        "normal": cells,
        "quantiles": means + sds * stats.norm.ppf(LEVELS),
        "draws": means + sds * np.random.default_rng(seed).normal(size=(n_rows, 3, 20)),
        "prediction": cells[..., 0],
        "log_density": stats.norm.logpdf(y[:, None], means[..., 0], sds[..., 0]),
    }
    return {
        "values": values[scale],
        "models": MODELS,
        "observations": [f"{seed}-{row}" for row in range(n_rows)],
        "unit": "observation",
        "scale": scale,
        **({} if scale == "log_density" else {"y": y}),
        **({"levels": LEVELS} if scale == "quantiles" else {}),
    }


def with_gaps(fields, seed=0, share=0.15):
    """And the cells that are missing. No row loses them all."""
    is_missing = np.random.default_rng(seed).random(fields["values"].shape[:2]) < share
    is_missing[is_missing.all(axis=1), 0] = False
    values = fields["values"].tolist()
    for row, model in np.argwhere(is_missing):
        values[row][model] = None
    return fields | {"values": values, "missing": "allow"}, is_missing


def posterior_draws(n_draws):
    """Rows x draws of a normal log likelihood. The last rows are an outlier and a constant."""
    means = np.random.RandomState(0).normal(0, 0.45, n_draws)  # This stream never changes.
    return np.vstack([stats.norm.logpdf(np.c_[[-0.3, 1.2, 5.5]], means), np.full(n_draws, -1.25)])
