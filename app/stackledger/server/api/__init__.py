"""The HTTP API under /v1: routes only, with no rule and no arithmetic."""
