from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from stackledger.client.resources.connection import Connection, Result, Tags
from stackledger.client.results import Release, Round, Series, SeriesSettings
from stackledger.client.sending.encoding import api_path, plain
from stackledger.errors import InvalidInputError
from stackledger.schemas.column_names import refuse_other_columns
from stackledger.schemas.series import Outcomes, SeriesScale

SeriesRef = str | SeriesSettings | Series
Time = str | date | float


class SeriesResource(Connection):
    def create_series(
        self,
        name: str,
        scale: SeriesScale = "prediction",
        *,
        levels: Sequence[float] | None = None,
        classes: Sequence[Any] | None = None,
        **options: Any,
    ) -> SeriesSettings:
        """Or the one that has this name and these settings. `options` are the API's: `method`,
        `loss`, theirs, `cohort` and `description`."""
        body = self._scoped({"name": name, "scale": scale, "levels": levels, "classes": classes})
        path = api_path("series")
        return self._write(SeriesSettings, "POST", path, body | options, repeatable=True)

    def add_round(
        self,
        series: SeriesRef,
        origin: Time,
        values: Any,
        *,
        targets: Any,
        models: Sequence[str] | None = None,
        subjects: Any = None,
        name: str | None = None,
        tags: Tags | None = None,
        provenance: Mapping[str, Any] | None = None,
    ) -> Round:
        """Combine one origin's forecasts. `values` is a data frame with a column for each model,
        a dict of each model's forecasts, or rows x `models` (x levels or classes). None or NaN
        is a missing forecast. One target will do for all rows."""
        if isinstance(values, Mapping):
            import numpy as np

            models = list(models or values)
            orders = [values[model].index for model in models if hasattr(values[model], "iloc")]
            if not all(order.equals(orders[0]) for order in orders):
                raise InvalidInputError(
                    "The models' indexes differ. Align them, as `pandas.DataFrame(values)` does."
                )
            values = np.stack([np.asarray(values[model], float) for model in models], axis=1)
        elif hasattr(values, "columns"):
            if models is None:
                refuse_other_columns(map(str, values.columns), "List the models in `models`.")
            models = list(values.columns if models is None else models)
            values = values[models].to_numpy()
        body = {"origin": _labels(origin), "models": models, "values": values}
        body |= _rows(targets, subjects, len(values)) | self._described(name, tags, provenance)
        return self._add(Round, series, "rounds", body)

    def add_outcomes(
        self, series: SeriesRef, as_of: Time, y: Any, *, targets: Any, subjects: Any = None
    ) -> Release:
        """`as_of` is when they became known. A later one revises them."""
        body = {"as_of": _labels(as_of), "y": y, **_rows(targets, subjects, len(y))}
        return self._add(Release, series, "outcomes", body)

    def get_series(self, series: SeriesRef) -> Series:
        """Its scores so far, and by round."""
        path, project = self._locate(series)
        return self._get(Series, path, project=project)

    def get_round(self, series: SeriesRef, origin: Time = "latest") -> Round:
        """With its rows in order of target, and then of subject."""
        from urllib.parse import quote

        path, project = self._locate(series)
        time = quote(str(_labels(origin)).replace("/", "-"), safe="")
        return self._get(Round, f"{path}/rounds/{time}", project=project)

    def get_outcomes(self, series: SeriesRef) -> Outcomes:
        """The latest value of each."""
        path, project = self._locate(series)
        return self._get(Outcomes, f"{path}/outcomes", project=project)

    def list_series(self, limit: int | None = None) -> Iterator[SeriesSettings]:
        """The project's series, newest first: all of them, or at most `limit`."""
        return self._pages(SeriesSettings, api_path("series"), limit, project=self.project)

    def _locate(self, series: SeriesRef) -> tuple[str, str | None]:
        name, project = (
            (series, self.project) if isinstance(series, str) else (series.name, series.project)
        )
        return api_path("series", name), project

    def _add(
        self, shape: type[Result], series: SeriesRef, part: str, body: dict[str, Any]
    ) -> Result:
        path, project = self._locate(series)
        return self._write(shape, "POST", f"{path}/{part}", body, repeatable=True, project=project)


def _rows(targets: Any, subjects: Any, n_rows: int) -> dict[str, Any]:
    targets = _labels(targets)
    return {
        "targets": targets if isinstance(targets, list) else [targets] * n_rows,
        "subjects": _labels(subjects),
    }


def _labels(labels: Any) -> Any:
    """NumPy's times as text: as Python objects, those in nanoseconds would be mere numbers."""
    if isinstance(labels, list | tuple):
        return list(map(_labels, labels))
    if hasattr(labels, "__array__"):
        import numpy as np

        if (array := np.asarray(labels)).dtype.kind == "M":
            return np.datetime_as_string(array).tolist()
    return plain(labels)
