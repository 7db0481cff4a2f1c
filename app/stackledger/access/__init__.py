"""Projects, tokens, and what each caller may see and do."""

from stackledger.access.caller import Caller

__all__ = ["Caller"]
