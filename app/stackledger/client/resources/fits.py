import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from stackledger.client.display.progress import progress_bar
from stackledger.client.resources.connection import (
    Connection,
    Reason,
    Tags,
    id_of,
    ids_of,
    statement,
)
from stackledger.client.resources.matrices import MatrixRef
from stackledger.client.results import Fit, FitComparison, FitSummary, Reproduction
from stackledger.client.sending.encoding import api_path
from stackledger.errors import InvalidInputError
from stackledger.schemas import fits
from stackledger.schemas.audit import FitExport, Lineage
from stackledger.schemas.fits import Prediction
from stackledger.schemas.registry import Version
from stackledger.schemas.series import Round

FitRef = str | fits.FitSummary | Version | Round


def fit_id_of(fit: FitRef) -> str:
    return fit.fit_id if isinstance(fit, Version | Round) else id_of(fit)


def record_filters(filters: Mapping[str, Any]) -> dict[str, Any]:
    """A list's filters, with results replaced by their ids."""
    readers = {"matrix": id_of, "matrix_id": id_of, "fit": fit_id_of, "fit_id": fit_id_of}
    return {
        name: readers[name](value) if name in readers and value is not None else value
        for name, value in filters.items()
    }


class Fits(Connection):
    def fit(
        self,
        matrix: MatrixRef | None = None,
        *,
        method: str | None = None,
        models: Sequence[str] | None = None,
        spend: MatrixRef | Sequence[MatrixRef] | Mapping[str, Any] | None = None,
        reason: str | None = None,
        confirm: Reason = None,
        progress: bool = True,
        name: str | None = None,
        tags: Tags | None = None,
        provenance: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Fit:
        """Derive weights from a matrix, whose units can then never be test units.

        `options` are the API's: loss, constraint, total, prior, by, seed and so on. `spend` names
        the test sets that this fit may use up, and needs a `reason`. Only the methods `fixed` and
        `bma` can do without a matrix, by stating `unit` and `scale`. `confirm` is the reason to go
        on with a matrix whose scale looks wrong. A long fit shows a bar in a terminal or a
        notebook, and interrupting it cancels it.
        """
        body = {
            "matrix_id": None if matrix is None else id_of(matrix),
            "method": method,
            "models": models,
            "spend": _spending(spend, reason),
            "confirm": statement(confirm),
            **self._described(name, tags, provenance),
            **(self._scoped(options) if matrix is None else options),
        }
        # Weights by model may come as a pandas Series, whose labels matter.
        body |= {field: dict(v.items()) for field, v in options.items() if hasattr(v, "items")}
        with progress_bar("fit", progress) as show:
            path = api_path("fits")
            return self._write(Fit, "POST", path, body, repeatable=True, show_progress=show)

    def get_fit(self, fit: FitRef) -> Fit:
        return self._get(Fit, api_path("fits", fit_id_of(fit)))

    def fits(self, **filters: Any) -> Iterator[FitSummary]:
        """Newest first. Filters: those of `matrices` but role, and matrix and method."""
        return self._pages(FitSummary, api_path("fits"), **self._scoped(record_filters(filters)))

    def verify_fit(self, fit: FitRef) -> Reproduction:
        """Refit from the stored matrix, and compare."""
        path = api_path("fits", fit_id_of(fit), "verify")
        return self._write(Reproduction, "POST", path, repeatable=True)

    def compare_fits(self, first: FitRef, second: FitRef) -> FitComparison:
        path = api_path("fits", fit_id_of(first), "comparison", fit_id_of(second))
        return self._get(FitComparison, path)

    def lineage(self, fit: FitRef) -> Lineage:
        return self._get(Lineage, api_path("fits", fit_id_of(fit), "lineage"))

    def export_fit(self, fit: FitRef) -> FitExport:
        """Weights, provenance, digests, evaluations and ledger entries, for a report."""
        return self._get(FitExport, api_path("fits", fit_id_of(fit), "export"))

    def predict(
        self,
        fit: FitRef,
        values: Any = None,
        models: Sequence[str] | None = None,
        *,
        means: Any = None,
        variances: Any = None,
        draws: Mapping[str, Any] | None = None,
        confirm: Reason = None,
        **options: Any,
    ) -> Prediction:
        """Apply the weights to `values`, to `means` with `variances`, or to `draws` by model.

        Each table is an array whose columns `models` names, a frame, or a dict of columns.
        `options` are the API's, such as scale, groups, attributes, missing, explain, interval,
        range and log_densities.
        """
        from stackledger.client.uploads.columns import cell_rows, model_rows

        body = {"draws": draws, "confirm": statement(confirm), **options}
        if values is not None:
            # Only the scale tells a column `model:class` from a model with a colon in its name.
            held = self.get_fit(fit) if isinstance(fit, str) and not options.get("scale") else fit
            body["scale"] = options.get("scale") or getattr(held, "scale", None)
            if body["scale"] in ("probabilities", "quantiles", "normal", "draws"):
                models, body["values"] = cell_rows(values, models, body)
            else:
                models, body["values"] = model_rows(values, models)
        for field, table in {"means": means, "variances": variances}.items():
            if table is not None:
                models, body[field] = model_rows(table, models)
        body |= {field: dict(v.items()) for field, v in options.items() if hasattr(v, "items")}
        path = api_path("fits", fit_id_of(fit), "predictions")
        result = self._write(Prediction, "POST", path, body | {"models": models}, repeatable=True)
        # A script reads the values alone.
        for finding in result.warnings:
            warnings.warn(finding.message, stacklevel=2)
        return result


def _spending(spend: Any, reason: str | None) -> dict[str, Any] | None:
    if spend is None:
        if reason is not None:
            raise InvalidInputError("`reason` explains `spend`, which is not given.")
        return None
    stated = dict(spend) if isinstance(spend, Mapping) else {"test_sets": spend}
    return {"reason": reason or "", **stated, "test_sets": ids_of(stated.get("test_sets", []))}
