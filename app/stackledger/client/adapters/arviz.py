"""Leave-one-out log densities from ArviZ results, or from draws of the log likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from stackledger.client.uploads.prepared import PreparedMatrix
from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Unit
from stackledger.schemas.matrices import Scheme
from stackledger.stacking.likelihood_draws import FEWEST_FOR_PSIS, psis
from stackledger.wording import listing

try:
    import arviz_stats
    import xarray as xr
except ImportError as error:
    raise ImportError("This adapter needs stackledger's optional extra `arviz`.") from error

_SCHEMES: dict[str, Scheme] = {"loo": "psis_loo", "loo_kfold": "kfold"}
_TO_LOG_DENSITY = {"log": 1.0, "negative_log": -1.0, "deviance": -0.5}
# Provenance has a size limit, which one k for each unit would soon pass.
_WORST_UNITS_KEPT = 5
_GOOD_K = 0.7


def loo_matrix(
    models: Mapping[str, Any], *, unit: Unit = "observation", var_name: str | None = None
) -> PreparedMatrix:
    """One column for each model, with a summary of its Pareto k values as provenance.

    A model is a pointwise result of `loo` or `loo_kfold`, inference data with a `log_likelihood`
    group, or log-likelihood draws as an array of (chains x) draws x units. Units are matched by
    their coordinates, which become the ids unless they only count.
    """
    results = {name: _pointwise_result(name, model, var_name) for name, model in models.items()}
    schemes = {result.scheme for result in results.values()}
    if not schemes:
        raise InvalidInputError("Give at least one model.")
    layouts = {name: _Layout.of(result.scores) for name, result in results.items()}
    reference = next((name for name in layouts if layouts[name].has_ids), next(iter(layouts)))
    layout = layouts[reference]
    columns, pareto_k = [], {}
    for name, result in results.items():
        mismatch = f"{name!r} and {reference!r} score different units"
        columns.append(layout.arrange(result.scores, mismatch))
        if result.pareto_k is not None:
            k = layout.arrange(result.pareto_k, mismatch)
            pareto_k[name] = _summary_of_k(k, result.good_k, layout.labels)
    ids = layout.labels if layout.has_ids else None
    return PreparedMatrix(
        np.array(columns).T,
        list(results),
        unit,
        "log_density",
        "psis_loo" if "psis_loo" in schemes else "kfold",
        {"arviz_stats": version("arviz-stats"), "pareto_k": pareto_k},
        subjects=ids if unit == "subject" else None,
        observations=None if unit == "subject" else ids,
    )


@dataclass(frozen=True)
class _Pointwise:
    scheme: Scheme
    scores: xr.DataArray
    pareto_k: xr.DataArray | None
    good_k: float


def _pointwise_result(name: str, model: Any, var_name: str | None) -> _Pointwise:
    # ArviZ 0.23 gives a pandas Series, whose fields are named after the kind of result.
    is_old = hasattr(model, "elpd_loo") or hasattr(model, "elpd_waic")
    if not is_old and not hasattr(model, "elpd_i"):
        return _psis_loo(name, model, var_name)
    kind = ("loo" if hasattr(model, "elpd_loo") else "waic") if is_old else model.kind
    if kind not in _SCHEMES:
        raise InvalidInputError(f"{name!r} is a {kind} result, not `loo` or `loo_kfold`.")
    scores = getattr(model, "loo_i" if is_old else "elpd_i", None)
    if scores is None or getattr(model, "subsample_size", None):
        raise InvalidInputError(
            f"{name!r} lacks a score for each unit. Use `pointwise=True`, and no subsample."
        )
    good_k = float(getattr(model, "good_k", None) or _GOOD_K)
    return _Pointwise(_SCHEMES[kind], scores * _TO_LOG_DENSITY[model.scale], model.pareto_k, good_k)


def _psis_loo(name: str, model: Any, var_name: str | None) -> _Pointwise:
    draws = _draws_of(name, model, var_name)
    if draws.isnull().any() or (draws == np.inf).any():
        raise InvalidInputError(f"Some log-likelihood draws of {name!r} are NaN or +inf.")
    if draws.sizes["chain"] * draws.sizes["draw"] < FEWEST_FOR_PSIS:
        raise InvalidInputError(f"{name!r} needs at least {FEWEST_FOR_PSIS} draws for PSIS.")
    groups = {"log_likelihood": xr.Dataset({"draws": draws})}
    # ArviZ takes the chains' efficiency from the posterior. Without one, draws count in full.
    if (posterior := getattr(model, "posterior", None)) is not None:
        groups["posterior"] = posterior
    loo = cast(Any, arviz_stats).loo  # It ships no types for this.
    try:
        result = loo(xr.DataTree.from_dict(groups), True, reff=1.0 if posterior is None else None)
    except ValueError:  # It cannot smooth a constant likelihood, which the service's code can.
        by_unit = draws.transpose(..., "chain", "draw")
        units = by_unit.isel(chain=0, draw=0, drop=True)
        found = psis(by_unit.to_numpy().reshape(units.size, -1))
        scores, k = (units.copy(data=each.reshape(units.shape)) for each in found)
        return _Pointwise("psis_loo", scores, k, _GOOD_K)
    return _pointwise_result(name, result, None)


def _draws_of(name: str, model: Any, var_name: str | None) -> xr.DataArray:
    if not hasattr(model, "log_likelihood"):
        return _labelled_draws(name, model)
    names = [str(each) for each in model.log_likelihood.data_vars]
    if len(chosen := [each for each in names if var_name in (None, each)]) != 1:
        raise InvalidInputError(
            f"Set `var_name` to a log likelihood of {name!r}: {listing(names)}."
        )
    return _labelled_draws(name, model.log_likelihood[chosen[0]])


def _labelled_draws(name: str, draws: Any) -> xr.DataArray:
    if isinstance(draws, xr.DataArray) and {"chain", "draw"} <= set(draws.dims):
        return draws
    if isinstance(draws, xr.DataTree | xr.Dataset | xr.DataArray) or np.ndim(draws) not in (2, 3):
        raise InvalidInputError(
            f"{name!r} must be a `loo` result, have a `log_likelihood` group, or hold "
            "log-likelihood draws with the dimensions chain, draw and unit, in that order."
        )
    return xr.DataArray(np.array(draws, dtype=float, ndmin=3), dims=("chain", "draw", "unit"))


@dataclass(frozen=True)
class _Layout:
    """The order of a model's units, flattened."""

    dims: tuple[Any, ...]
    labels: list[str]
    has_ids: bool

    @classmethod
    def of(cls, pointwise: xr.DataArray) -> "_Layout":
        axes = [pointwise[dim].to_numpy() for dim in pointwise.dims]
        labels = ["/".join(map(str, place)) for place in product(*axes)]
        return cls(pointwise.dims, labels, not all(map(_only_counts, axes)))

    def arrange(self, pointwise: xr.DataArray, mismatch: str) -> NDArray[np.float64]:
        same_dims = set(pointwise.dims) == set(self.dims)
        if same_dims:
            pointwise = pointwise.transpose(*self.dims)
        other, values = self.of(pointwise), pointwise.to_numpy().astype(float).ravel()
        if len(values) != len(self.labels):
            raise InvalidInputError(f"{mismatch}: {len(values)} and {len(self.labels)}.")
        if other.labels == self.labels:
            return values
        if unmatched := set(self.labels) ^ set(other.labels):
            if other.has_ids:
                raise InvalidInputError(f"{mismatch}: only one has {min(unmatched)!r}.")
            return values  # Bare positions can only mean the same order.
        position = {label: at for at, label in enumerate(other.labels)}
        if len(position) < len(values):
            raise InvalidInputError(f"{mismatch}, or repeat a coordinate in another order.")
        return values[[position[label] for label in self.labels]]


def _only_counts(coordinates: NDArray[Any]) -> bool:
    """ArviZ numbers any dimension that was given no coordinates."""
    steps = np.arange(len(coordinates))
    is_whole = coordinates.dtype.kind in "iu"
    return is_whole and any(np.array_equal(np.sort(coordinates), steps + n) for n in (0, 1))


def _summary_of_k(k: NDArray[np.float64], threshold: float, labels: list[str]) -> dict[str, Any]:
    # A k that could not be estimated vouches for nothing.
    k = np.where(np.isnan(k), np.inf, k)
    worst = [at for at in np.argsort(-k)[:_WORST_UNITS_KEPT] if k[at] > threshold]
    return {
        "max": round(float(k.max()), 3),
        "threshold": round(threshold, 3),
        "n_above": int((k > threshold).sum()),
        "worst": {labels[at]: round(float(k[at]), 3) for at in worst},
    }
