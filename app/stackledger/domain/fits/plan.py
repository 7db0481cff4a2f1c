"""A request for a fit, resolved against its matrix."""

from dataclasses import dataclass
from typing import Any

from stackledger import stacking
from stackledger.domain.access import Caller
from stackledger.domain.fits.requests import FitRequest, Target
from stackledger.domain.ledger.identity import fit_fingerprint
from stackledger.domain.matrices.drafts import require_size
from stackledger.domain.matrices.stored_matrix import StoredMatrix
from stackledger.domain.matrices.validation import check_model_names
from stackledger.errors import InvalidInputError, LimitExceededError
from stackledger.schemas.common import Unit
from stackledger.settings import Settings
from stackledger.stacking.methods import DECLARED_METHODS
from stackledger.stacking.options import stated_in
from stackledger.stacking.recipes import FIT_OPTIONS
from stackledger.wording import listing


@dataclass(frozen=True)
class Plan:
    project: str
    matrix_id: str | None
    unit: Unit
    scale: str
    outcome: str | None
    history: str | None
    models: tuple[str, ...]
    recipe: stacking.Recipe
    corrected_info: dict[str, Any]
    """What repeats of the upload have changed about these models. An earlier fit lacks it."""

    @property
    def fingerprint(self) -> str:
        """Equal for two requests that mean the same."""
        return fit_fingerprint(vars(self) | {"recipe": None, "options": self.recipe.stored()})


def plan_fit(
    caller: Caller, request: FitRequest, matrix: StoredMatrix | None, settings: Settings
) -> Plan:
    stated = stated_in(request, FIT_OPTIONS)
    require_replicates(stated, settings)
    if matrix is None:
        target, models = _declared_target(caller, request, settings)
    else:
        target, models = _target_of(matrix, request), _chosen_models(matrix, request)
    assert target.project
    assert target.unit
    assert target.scale
    recipe = stacking.resolve_options(stacking.CELL_TYPES[target.scale].kind, models, **stated)
    known = matrix.layout.attributes if matrix else []
    if unknown := [name for name in recipe.method.needed_attributes if name not in known]:
        raise InvalidInputError(
            f"{unknown[0]!r} is not an attribute of the matrix, which has: "
            f"{listing(known, 20) or 'none'}. Upload it with `attributes`."
        )
    corrected = {
        model: info.model_dump(mode="json")
        for model, info in (matrix.model_info if matrix else {}).items()
        if model in models and matrix and info != matrix.declared.model_info.get(model)
    }
    return Plan(
        **dict(target),
        matrix_id=request.matrix_id,
        models=models,
        recipe=recipe,
        corrected_info=corrected,
    )


def require_replicates(stated: dict[str, Any], settings: Settings) -> None:
    if (
        isinstance(replicates := stated.get("replicates"), int)
        and replicates > settings.max_replicates
    ):
        raise LimitExceededError(
            f"replicates is past the limit of {settings.max_replicates:,} "
            "(STACKLEDGER_MAX_REPLICATES)."
        )


def _declared_target(
    caller: Caller, request: FitRequest, settings: Settings
) -> tuple[Target, tuple[str, ...]]:
    if request.method not in DECLARED_METHODS:
        raise InvalidInputError(
            "matrix_id is required. Only method=fixed and method=bma may name no matrix."
        )
    if request.unit is None or request.scale is None:
        raise InvalidInputError("Without matrix_id, state the `unit` and `scale` of the weights.")
    if request.spend is not None:
        raise InvalidInputError("A fit that names no matrix spends nothing: leave out `spend`.")
    by_model = (v for v in stated_in(request, FIT_OPTIONS).values() if isinstance(v, dict))
    models = tuple(request.models or next(by_model, ()))
    if not models:
        raise InvalidInputError(
            "method=fixed needs `weights`, and method=bma `log_marginal_likelihoods`, by model."
        )
    require_size(1, len(models), settings)
    check_model_names(models)
    stated = request.model_dump(include=set(Target.model_fields))
    stated["project"] = caller.working_project(request.project)
    return Target(**stated), models


def _target_of(matrix: StoredMatrix, request: FitRequest) -> Target:
    target = Target(**matrix.declared.model_dump(include=set(Target.model_fields)))
    for field, value in target:
        if getattr(request, field) not in (None, value):
            raise InvalidInputError(
                f"A fit takes its {field} from its matrix, where it is {value!r}. Leave it out."
            )
    return target


def _chosen_models(matrix: StoredMatrix, request: FitRequest) -> tuple[str, ...]:
    available = matrix.layout.models
    if request.models is None:
        return available
    if not request.models:
        raise InvalidInputError("models is empty. Leave it out to use them all.")
    check_model_names(request.models)
    chosen = set(request.models)
    if unknown := chosen.difference(available):
        raise InvalidInputError(
            f"models names {min(unknown)!r}, which is not in the matrix. It has: "
            f"{', '.join(map(repr, available[:20]))}."
        )
    return tuple(model for model in available if model in chosen)
