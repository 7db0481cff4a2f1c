"""Making a fit. The guard is asked before solving, and again under the lock, where it decides."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy
import scipy

import stackledger
from stackledger import stacking
from stackledger.domain.access import Caller
from stackledger.domain.fits.doubts import doubts_about_scores
from stackledger.domain.fits.input_findings import input_findings
from stackledger.domain.fits.plan import Plan, plan_fit
from stackledger.domain.fits.requests import FitRequest
from stackledger.domain.fits.stored_fits import fit_of
from stackledger.domain.guard import refusals
from stackledger.domain.guard.history import Histories
from stackledger.domain.guard.rechecking import require_rechecked
from stackledger.domain.guard.spending import HeldUnits, admit_fit, record_spending
from stackledger.domain.ledger.chain import Action, LockedChain, lock_chain
from stackledger.domain.ledger.hashed_rows import find_repeat, new_record, note_repeat, write_record
from stackledger.domain.matrices.covariates import with_covariates
from stackledger.domain.matrices.inference import TIME_NAMES
from stackledger.domain.matrices.levels import require_levels
from stackledger.domain.matrices.readiness import ready_to_fit
from stackledger.domain.matrices.stored_matrix import StoredMatrix, find_matrix
from stackledger.errors import (
    ImplausibleScaleError,
    InvalidInputError,
    NotCertifiedError,
    OverlapUndecidedError,
    WouldSpendTestSetError,
)
from stackledger.schemas.common import Finding, Reasoned
from stackledger.schemas.fits import Fit, FitSummary
from stackledger.stacking.combiners import fields_for_fit
from stackledger.stacking.diagnostics.wrong_scale import strong_evidence
from stackledger.stacking.methods import DECLARED_METHODS
from stackledger.storage import Store
from stackledger.storage.encoding import json_text
from stackledger.storage.schema import fits


@dataclass(frozen=True)
class Solved:
    fit: stacking.Fit
    diagnostics: stacking.Diagnostics | None = None
    findings: Sequence[Finding] = ()
    """Those beside the diagnostics'."""
    confirm: Reasoned | None = None
    """Only if it was needed."""


VERSIONS = {
    "stackledger": stackledger.__version__,
    "numpy": numpy.__version__,
    "scipy": scipy.__version__,
}
_REFUSALS = (WouldSpendTestSetError, OverlapUndecidedError, ImplausibleScaleError)


def create_fit(store: Store, caller: Caller, request: FitRequest) -> tuple[Fit, bool]:
    """Returns the fit, and whether it is new."""
    with store.database.snapshot() as connection:
        matrix = None
        if request.matrix_id is not None:
            matrix = find_matrix(connection, caller, request.matrix_id)
        plan = plan_fit(caller, request, matrix, store.settings)
        is_known = bool(find_repeat(connection, fits, plan.project, plan.fingerprint))
        spent = (
            None
            if is_known
            else _expected_spending(Histories(store, connection), caller, matrix, request)
        )
    require_rechecked(store, plan.project)
    solution = None
    with suppress(ImplausibleScaleError):
        solution = None if spent is None else _solve(store, request, plan, matrix, spent)

    with lock_chain(store, plan.project, caller.name) as chain:
        if known := find_repeat(chain.connection, fits, plan.project, plan.fingerprint):
            note_repeat(chain, Action.FIT_REPEATED, known[0].id, request)
            return fit_of(known[0]), False
        spent = []
        try:
            if matrix is not None:
                histories = Histories(store, chain.connection)
                matrix = histories[matrix.id].matrix
                spent = admit_fit(histories, caller, matrix.id, request.spend)
            # Unsolved if its scale is implausible, or if a test set that stood in the way was
            # withdrawn or spent meanwhile.
            solution = solution or _solve(store, request, plan, matrix, spent)
        except _REFUSALS as refusal:
            chain.refuse(Action.FIT_REFUSED, plan.matrix_id or "", refusal, **refusal.facts)
        return _record(chain, request, plan, matrix, solution, spent), True


def _expected_spending(
    histories: Histories, caller: Caller, matrix: StoredMatrix | None, request: FitRequest
) -> list[HeldUnits] | None:
    """None where the guard is going to refuse."""
    if matrix is None:
        return []
    try:
        return admit_fit(histories, caller, matrix.id, request.spend)
    except _REFUSALS:
        return None


def _solve(
    store: Store,
    request: FitRequest,
    plan: Plan,
    matrix: StoredMatrix | None,
    spent: list[HeldUnits],
) -> Solved:
    if matrix is None:
        return Solved(stacking.fit(None, plan.recipe))
    with store.heavy_slot(matrix.n_bytes):
        content = matrix.load_with_times(store).take_models(plan.models)
        try:
            return _fit_matrix(plan, matrix, content, request.confirm)
        except (InvalidInputError, NotCertifiedError) as error:
            if not any(units.is_sealed for units in spent):
                raise
            # Nothing was spent, so the units are still sealed, and the cause would speak of them.
            raise type(error)(
                "These options cannot be fitted on this matrix, and the cause is withheld while "
                "it holds sealed units. Nothing was spent. Usual causes are a row that is "
                "impossible under every chosen model, or a value outside the loss's domain."
            ) from None


def _fit_matrix(
    plan: Plan, matrix: StoredMatrix, content: stacking.Dataset, confirm: Reasoned | None
) -> Solved:
    if (by := plan.recipe.method.attribute) is not None:
        require_levels(by, content.attributes[by])
    covariates = [name for name in plan.recipe.method.needed_attributes if name != by]
    data, findings = with_covariates(ready_to_fit(content, plan.unit, by), covariates), []
    if doubt := strong_evidence(data):
        if confirm is None:
            raise refusals.implausible_scale(matrix, doubt)
        message = f"Its scale looked wrong, and was confirmed as right: {confirm.reason}"
        findings.append(Finding(code="confirmed-implausible", message=message))
    fit, diagnostics = stacking.fit_and_diagnose(data, plan.recipe)
    findings += doubts_about_scores(fit, data, plan.recipe, matrix.declared.provenance)
    findings += input_findings(fit.stack, data, _taken_over(plan, matrix)["model_info"])
    return Solved(fit, diagnostics, findings, confirm if doubt else None)


def _taken_over(plan: Plan, matrix: StoredMatrix) -> dict[str, Any]:
    info = {model: own for model, own in matrix.model_info.items() if model in plan.models}
    return matrix.declared.model_dump(include={"classes", "levels", "missing"}) | {
        "model_info": info
    }


def _record(
    chain: LockedChain,
    request: FitRequest,
    plan: Plan,
    matrix: StoredMatrix | None,
    solution: Solved,
    spent: list[HeldUnits],
) -> Fit:
    result, diagnostics = solution.fit, solution.diagnostics
    if report := asdict(diagnostics) if diagnostics else None:
        report["findings"][:0] = [finding.model_dump() for finding in solution.findings]
    stated = {"confirm": solution.confirm.model_dump()} if solution.confirm else {}
    header = new_record(chain, "fit", request)
    spend: dict[str, Any] | None = None
    if spent and request.spend:
        spend = {"test_sets": [units.test_id for units in spent], "reason": request.spend.reason}
    matrix_sha256 = matrix.declared.sha256 if matrix else None
    summary = FitSummary.model_validate(
        header
        | vars(plan)
        | fields_for_fit(result.stack)
        | stated
        | (_taken_over(plan, matrix) if matrix else {})
        | {
            "objective": result.objective,
            "certificate": result.certificate and asdict(result.certificate),
            "method": plan.recipe.method.name,
            "declared": plan.recipe.method.name in DECLARED_METHODS,
            "kind": plan.recipe.rule.kind,
            "n_rows": matrix.n_rows if matrix else None,
            "in_time": bool(matrix and TIME_NAMES.keys() & matrix.named_ids),
            "best_model": diagnostics.best_model if diagnostics else None,
            "warnings": report["findings"] if report else [],
            "spend": spend,
            "provenance": {
                "matrix_sha256": matrix_sha256,
                "options": plan.recipe.stored(),
                "seed": plan.recipe.method.seed,
                "actor": chain.actor,
                "created_at": header["created_at"],
                "versions": VERSIONS,
                "caller": request.provenance,
            },
        }
    )
    write_record(
        chain,
        Action.FIT_RECORDED,
        summary,
        request,
        models=plan.models,
        facets=[("matrix", plan.matrix_id), ("method", summary.method), ("unit", plan.unit)],
        columns={
            "fingerprint": plan.fingerprint,
            "matrix_id": plan.matrix_id,
            "diagnostics": report and json_text(report),
        },
        details={
            "name": summary.name,
            "method": summary.method,
            "matrix_id": plan.matrix_id,
            "matrix_sha256": matrix_sha256,
            **stated,
        },
    )
    record_spending(chain, summary, spent)
    return Fit(**dict(summary), diagnostics=report)
