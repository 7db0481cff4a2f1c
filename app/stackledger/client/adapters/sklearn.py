"""Out-of-fold and hold-out matrices from scikit-learn estimators.

Regressors give predictions. Classifiers give the probability of each class; or, with
`scale="density"`, only that of the class that was observed.
"""

from collections.abc import Mapping
from dataclasses import replace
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
    cv: Any = 5,
    seed: int = 0,
    fit_params: Mapping[str, Mapping[str, Any]] | None = None,
    n_jobs: int | None = None,
    scale: ClassScale = "probabilities",
) -> PreparedMatrix:
    """A stacking set: clones of each estimator predict the rows that they were not fitted to.

    Rows of one of `groups` stay in one fold, and the groups become the subjects. `cv` is a number
    of shuffled folds, or a splitter. `fit_params` holds each model's arguments to `fit`.
    """
    classifying, y, fit_params = _are_classifiers(estimators), _outcomes(y), fit_params or {}
    if unknown := set(fit_params) - set(estimators):
        raise InvalidInputError(f"`fit_params` names {min(unknown)!r}, which is no estimator.")
    # Drawn once, so that every model faces the same folds whatever the splitter's random state.
    folds = list(_splitter(cv, classifying, groups is not None, seed).split(features, y, groups))
    _require_held_out(folds, np.arange(len(y)) if groups is None else np.asarray(groups))
    columns = []
    for name, estimator in estimators.items():
        predicted = model_selection.cross_val_predict(
            estimator,
            features,
            y,
            cv=folds,
            method="predict_proba" if classifying else "predict",
            params=fit_params.get(name),
            n_jobs=n_jobs,
        )
        columns.append(predicted)
    matrix = _matrix(estimators, columns, features, y, groups, ids, "kfold", folds=len(folds))
    return _on_scale(matrix, np.unique(y), scale) if classifying else matrix


def holdout_matrix(
    fitted: Mapping[str, Any],
    features: Any,
    y: Any,
    *,
    groups: Any = None,
    ids: Any = None,
    scale: ClassScale = "probabilities",
) -> PreparedMatrix:
    """A test set: estimators that were fitted to other rows predict these."""
    classifying, y = _are_classifiers(fitted), _outcomes(y)
    if not classifying:
        columns = [model.predict(features) for model in fitted.values()]
        return _matrix(fitted, columns, features, y, groups, ids, "holdout")
    classes = np.unique(np.concatenate([y, *(model.classes_ for model in fitted.values())]))
    # Zero for a class that the model never saw.
    columns = [
        model.predict_proba(features) @ np.equal.outer(model.classes_, classes)
        for model in fitted.values()
    ]
    return _on_scale(_matrix(fitted, columns, features, y, groups, ids, "holdout"), classes, scale)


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
