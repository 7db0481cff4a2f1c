"""Out-of-fold and hold-out matrices from scikit-learn estimators.

Regressors give predictions. Classifiers give the probability of each class; or, with
`scale="density"`, only that of the class that was observed.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import repeat
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from stackledger.client.uploads.prepared import PreparedMatrix
from stackledger.errors import InvalidInputError
from stackledger.schemas.matrices import Scheme

try:
    import sklearn
    from sklearn import model_selection
    from sklearn.base import is_classifier
    from sklearn.utils import _safe_indexing  # Public, despite its name.
except ImportError as error:
    raise ImportError("This adapter needs stackledger's optional extra `sklearn`.") from error

ClassScale = Literal["probabilities", "density"]
Folds = list[tuple[NDArray[np.intp], NDArray[np.intp]]]


def out_of_fold_matrix(
    estimators: Mapping[str, Any],
    features: Any,
    y: Any,
    *,
    groups: Any = None,
    ids: Any = None,
    times: Any = None,
    cv: Any = 5,
    seed: int = 0,
    fit_params: Mapping[str, Mapping[str, Any]] | None = None,
    n_jobs: int | None = None,
    scale: ClassScale = "probabilities",
) -> PreparedMatrix:
    """A stacking set: clones of each estimator predict the rows that they were not fitted to.

    Rows of one of `groups` stay in one fold, and the groups become the subjects. `cv` is a number
    of shuffled folds, or a splitter. `fit_params` holds each model's arguments to `fit`.

    With a splitter that goes forward, such as TimeSeriesSplit, the rows get origins and targets
    from `times`, or else from their positions, and a group may go on from one fold into the next.
    """
    classifying, y, fit_params = _are_classifiers(estimators), _outcomes(y), fit_params or {}
    if unknown := set(fit_params) - set(estimators):
        raise InvalidInputError(f"`fit_params` names {min(unknown)!r}, which is no estimator.")
    # Drawn once, so that every model faces the same folds whatever the splitter's random state.
    folds = list(_splitter(cv, classifying, groups is not None, seed).split(features, y, groups))
    is_forward = all(trained.max() < predicted.min() for trained, predicted in folds)
    _require_held_out(
        folds, np.arange(len(y)) if groups is None or is_forward else np.asarray(groups)
    )
    classes = np.unique(y) if classifying else None
    # Folds that go forward in time never predict the first rows, which cross_val_predict refuses.
    predict = _predict_forward if is_forward else _predict_every_row
    columns = [
        predict(
            estimator, features, y, classes, cv=folds, params=fit_params.get(name), n_jobs=n_jobs
        )
        for name, estimator in estimators.items()
    ]
    matrix = _matrix(estimators, columns, features, y, groups, ids, "kfold", folds=len(folds))
    matrix = _with_times(matrix, folds, times) if is_forward else replace(matrix, targets=times)
    return matrix if classes is None else _on_scale(matrix, classes, scale)


def holdout_matrix(
    fitted: Mapping[str, Any],
    features: Any,
    y: Any,
    *,
    groups: Any = None,
    ids: Any = None,
    times: Any = None,
    origin: Any = None,
    scale: ClassScale = "probabilities",
) -> PreparedMatrix:
    """A test set: estimators that were fitted to other rows predict these.

    For a series, `times` has each row's, and `origin` is that of the last row that they saw.
    """
    y, classes = _outcomes(y), None
    if _are_classifiers(fitted):
        classes = np.unique(np.concatenate([y, *(model.classes_ for model in fitted.values())]))
    columns = [_predict(model, features, classes) for model in fitted.values()]
    matrix = _matrix(fitted, columns, features, y, groups, ids, "holdout")
    matrix = replace(matrix, targets=times, origins=None if origin is None else [origin] * len(y))
    return matrix if classes is None else _on_scale(matrix, classes, scale)


def _predict(model: Any, features: Any, classes: NDArray[Any] | None) -> Any:
    """Zero for a class that the model never saw."""
    if classes is None:
        return model.predict(features)
    return model.predict_proba(features) @ np.equal.outer(model.classes_, classes)


def _predict_every_row(estimator: Any, features: Any, y: Any, classes: Any, **how: Any) -> Any:
    method = "predict" if classes is None else "predict_proba"
    return model_selection.cross_val_predict(estimator, features, y, method=method, **how)


def _predict_forward(estimator: Any, features: Any, y: Any, classes: Any, **how: Any) -> Any:
    unscored = {"scoring": lambda *_: 0.0, "error_score": "raise", "return_estimator": True}
    models = model_selection.cross_validate(estimator, features, y, **how, **unscored)["estimator"]
    held = (_safe_indexing(features, predicted) for _, predicted in how["cv"])
    return np.concatenate(list(map(_predict, models, held, repeat(classes))))


def _with_times(matrix: PreparedMatrix, folds: Folds, times: Any) -> PreparedMatrix:
    """Only the rows that were predicted, each from the last time that its models saw."""
    times = np.arange(len(matrix.y)) if times is None else np.asarray(times)
    if len(times) != len(matrix.y) or (times[1:] < times[:-1]).any():
        raise InvalidInputError("`times` must have each row's time, and the rows be in that order.")
    rows = np.concatenate([predicted for _, predicted in folds])
    seen = np.concatenate([np.full(len(predicted), trained.max()) for trained, predicted in folds])
    by_row = {name: getattr(matrix, name) for name in ("y", "subjects", "observations", "index")}
    kept: dict[str, Any] = {
        name: column[rows] if name == "index" else np.asarray(column)[rows]
        for name, column in by_row.items()
        if column is not None
    }
    return replace(matrix, **kept, origins=times[seen], targets=times[rows])


def _are_classifiers(estimators: Mapping[str, Any]) -> bool:
    kinds = {is_classifier(estimator) for estimator in estimators.values()}
    if len(kinds) != 1:
        raise InvalidInputError("Give one or more regressors, or one or more classifiers.")
    for name, estimator in estimators.items():
        if is_classifier(estimator) and not hasattr(estimator, "predict_proba"):
            raise InvalidInputError(f"{name!r} gives no probabilities. Calibrate it first.")
    return bool(kinds.pop())


def _outcomes(y: Any) -> NDArray[Any]:
    outcomes = np.asarray(y)
    if outcomes.ndim != 1:
        raise InvalidInputError("`y` must hold one outcome per row.")
    return outcomes


def _splitter(cv: Any, classifying: bool, grouped: bool, seed: int) -> Any:
    if not isinstance(cv, int):
        return model_selection.check_cv(cv)
    if grouped:
        kind = model_selection.StratifiedGroupKFold if classifying else model_selection.GroupKFold
    else:
        kind = model_selection.StratifiedKFold if classifying else model_selection.KFold
    return kind(cv, shuffle=True, random_state=seed)


def _require_held_out(folds: Folds, units: NDArray[Any]) -> None:
    for trained, predicted in folds:
        if shared := set(units[trained].tolist()) & set(units[predicted].tolist()):
            raise InvalidInputError(
                f"`cv` both trains on and predicts {min(shared, key=str)!r}, so its scores would "
                "not be held out. Use a splitter that keeps groups whole, such as GroupKFold."
            )


def _on_scale(matrix: PreparedMatrix, classes: NDArray[Any], scale: ClassScale) -> PreparedMatrix:
    if scale == "probabilities":
        return replace(matrix, classes=list(map(str, classes.tolist())))
    observed = matrix.values[np.arange(len(matrix.y)), :, np.searchsorted(classes, matrix.y)]
    return replace(matrix, values=observed, scale=scale, y=None)


def _matrix(
    estimators: Mapping[str, Any],
    columns: list[Any],
    features: Any,
    y: NDArray[Any],
    groups: Any,
    ids: Any,
    scheme: Scheme,
    **provenance: Any,
) -> PreparedMatrix:
    classifying = _are_classifiers(estimators)
    index = features.index if ids is None and hasattr(features, "iloc") else None
    if index is not None and index.names != [None]:
        ids, index = index, None
    classes = {name: type(estimator).__name__ for name, estimator in estimators.items()}
    return PreparedMatrix(
        np.stack([c if classifying else np.ravel(c) for c in columns], axis=1, dtype=float),
        list(estimators),
        "observation",
        "probabilities" if classifying else "prediction",
        scheme,
        {"scikit_learn": sklearn.__version__, "estimators": classes, **provenance},
        subjects=groups,
        observations=ids,
        y=y,
        index=index,
    )
