"""Every failure that a caller can act on, shared by the service, the library and the client."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar


class StackledgerError(Exception):
    """One RFC 9457 problem: `detail` names the cause and the remedy, `facts` are for programs."""

    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal-error"
    title: ClassVar[str] = "The service failed"

    def __init__(self, detail: str, /, **facts: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.facts = facts


class InvalidInputError(StackledgerError, ValueError):
    status, code, title = 422, "invalid-input", "The input cannot be used"

    @classmethod
    def of_fields(cls, faults: Iterable[Mapping[str, Any]]) -> "InvalidInputError":
        """From the `errors()` of a pydantic model, without echoing the input."""
        return cls(" ".join(f"{fault['loc'][0]}: {fault['msg']}." for fault in faults))


class NotCertifiedError(StackledgerError):
    status, code, title = 422, "not-certified", "The optimum could not be certified"


class LimitExceededError(StackledgerError):
    status, code, title = 413, "limit-exceeded", "The input is past a limit"


class NotFoundError(StackledgerError):
    status, code, title = 404, "not-found", "Not found"


class UnauthenticatedError(StackledgerError):
    status, code, title = 401, "unauthenticated", "A valid token is needed"


class ForbiddenError(StackledgerError):
    status, code, title = 403, "forbidden", "Not allowed"


class UnavailableError(StackledgerError):
    status, code, title = 503, "unavailable", "The service cannot answer now"


class BusyError(UnavailableError):
    code, title = "busy", "The service is busy"


class StorageFullError(StackledgerError):
    status, code, title = 507, "storage-full", "The disk is full"


class DamagedBlobError(StackledgerError):
    code, title = "damaged-blob", "Stored values are missing or damaged"


class DamagedRecordError(StackledgerError):
    code, title = "damaged-record", "A stored record is damaged"


class RefusedError(StackledgerError):
    """The request is well formed, and a rule forbids it."""

    status, code, title = 409, "conflict", "The request conflicts with what is stored"


class NotATestSetError(RefusedError):
    code, title = "not-a-test-set", "The matrix is not a test set"


class TestSetSpentError(RefusedError):
    __test__ = False  # Keeps pytest from collecting the class in users' test suites.
    code, title = "test-set-spent", "Weights were derived from these units"


class ChangedAfterLookError(RefusedError):
    code, title = "changed-after-look", "These units were seen before this was recorded"


class WouldSpendTestSetError(RefusedError):
    code, title = "would-spend-test-set", "This fit would spend a test set"


class OverlapUndecidedError(RefusedError):
    code, title = "overlap-undecided", "These may be the same units"


class LookAheadError(RefusedError):
    code, title = "look-ahead", "The weights saw outcomes from after these forecasts"


class ImplausibleTestSetError(RefusedError):
    code, title = "implausible-test-set", "The test set does not look like the stacking set"


class ImplausibleScaleError(RefusedError):
    code, title = "implausible-scale", "The values do not seem to be on this scale"


class SupersededError(RefusedError):
    code, title = "superseded", "A corrected test set has taken its place"


class NotDistinctError(RefusedError):
    code, title = "not-distinct", "These are the same units"


class NoBudgetError(RefusedError):
    code, title = "no-budget", "These units answer no more challenges"


class IncompatibleTestSetError(RefusedError):
    code, title = "incompatible-test-set", "The fit and the test set do not go together"


class SealedError(RefusedError):
    code, title = "sealed", "The values are sealed"


class ErasedError(RefusedError):
    code, title = "erased", "The values were erased"


class WithdrawnError(RefusedError):
    code, title = "withdrawn", "The matrix was withdrawn"


class MatrixInUseError(RefusedError):
    code, title = "matrix-in-use", "The matrix has been used"


class SeriesExistsError(RefusedError):
    code, title = "series-exists", "A series of this name has other settings"


class RoundClosedError(RefusedError):
    code, title = "round-closed", "Outcomes of this round are known"


class OutcomeConflictError(RefusedError):
    code, title = "outcome-conflict", "An outcome has another value as of this time"


class AliasMovedError(RefusedError):
    code, title = "alias-moved", "The alias has moved"


class AmbiguousNameError(RefusedError):
    code, title = "ambiguous-name", "Stored names differ only in letter case"


class ArchivedError(RefusedError):
    code, title = "archived", "The registry entry is archived"


def error_class(code: str) -> type[StackledgerError]:
    """The class of a problem's `code`; the base class for a code that this version lacks."""
    pending = [StackledgerError]
    while pending:
        candidate = pending.pop()
        if candidate.code == code:
            return candidate
        pending.extend(candidate.__subclasses__())
    return StackledgerError
