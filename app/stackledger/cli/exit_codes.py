"""Exit codes that a pipeline can gate on. 2 is a mistake in the command line itself."""

from enum import IntEnum

from stackledger import errors


class ExitCode(IntEnum):
    FAILED = 1
    REFUSED = 3
    NOT_VERIFIED = 4
    UNAVAILABLE = 5
    NOT_ALLOWED = 6


LEGEND = (
    "Exit codes: 1 bad input, 2 a mistake in the command line, 3 refused by a rule, 4 not "
    "verified, 5 the service is unavailable, 6 not allowed."
)


def exit_code_of(error: errors.StackledgerError) -> ExitCode:
    # By status, so that a refusal which only a newer service knows is still a refusal.
    by_status = {
        errors.RefusedError.status: ExitCode.REFUSED,
        errors.UnavailableError.status: ExitCode.UNAVAILABLE,
        errors.UnauthenticatedError.status: ExitCode.NOT_ALLOWED,
        errors.ForbiddenError.status: ExitCode.NOT_ALLOWED,
    }
    return by_status.get(error.status, ExitCode.FAILED)
