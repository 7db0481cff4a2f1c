"""Model stacking as a team service. `Client` talks to it; `stacking` needs no server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stackledger.client import Client

__all__ = ["Client", "__version__"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that neither the server nor the mathematics pays for the client.
    if name == "Client":
        return import_module("stackledger.client").Client
    raise AttributeError(f"module 'stackledger' has no attribute {name!r}")
