"""A matrix that brings its own declaration, as the adapters return it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stackledger.errors import InvalidInputError
from stackledger.schemas.common import Unit
from stackledger.schemas.matrices import Scheme


@dataclass(frozen=True, eq=False)
class PreparedMatrix:
    """`Client.upload` takes it with only a role. What the call states comes first."""

    values: Any = field(repr=False)
    models: list[str]
    unit: Unit
    scale: str
    scheme: Scheme
    provenance: Mapping[str, Any]
    subjects: Any = field(default=None, repr=False)
    observations: Any = field(default=None, repr=False)
    y: Any = field(default=None, repr=False)
    index: Any = field(default=None, repr=False)
    """That of the pandas frame that the rows came from."""
    classes: list[str] | None = None
    origins: Any = field(default=None, repr=False)
    targets: Any = field(default=None, repr=False)

    def declaration(self, stated: Mapping[str, Any]) -> dict[str, Any]:
        if "models" in stated:
            # An array's `models` are its column names, so a subset or an order would mislabel it.
            raise InvalidInputError("This matrix names its models. Choose among them in the fit.")
        own = {name: value for name, value in vars(self).items() if name != "values"}
        return {**own, **stated, "provenance": {**self.provenance, **stated.get("provenance", {})}}
