"""What can go wrong on the caller's side. The service's own problems are in `errors`."""

from stackledger.errors import StackledgerError, UnavailableError


class UnreachableError(UnavailableError):
    code, title = "unreachable", "The service did not answer"


class OutcomeUnknownError(StackledgerError):
    """Not an UnavailableError, so that a caller's own retry loop does not repeat the request."""

    code, title = "outcome-unknown", "The request was sent, and its answer was lost"


class AnalysisUnfinishedError(StackledgerError):
    code, title = "analysis-unfinished", "The analysis was cancelled, or is still running"


class NoIdsWarning(UserWarning):
    """Without ids, the service cannot recognise units that refitted models scored again."""
