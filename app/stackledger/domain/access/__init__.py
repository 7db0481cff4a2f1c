"""Projects, tokens, and what each caller may see and do."""

from stackledger.domain.access.caller import Caller

__all__ = ["Caller"]
