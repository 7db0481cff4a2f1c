"""Views that gather several records: lineage and exports."""

from datetime import datetime

from pydantic import Field

from stackledger.schemas.analyses import Analysis
from stackledger.schemas.common import LeftOut, Response
from stackledger.schemas.evaluations import Evaluation
from stackledger.schemas.fits import Fit
from stackledger.schemas.ledger import Entry, Head
from stackledger.schemas.matrices import Matrix
from stackledger.schemas.registry import Standing


class Registration(Response):
    name: str
    version: int
    aliases: list[str]


class Lineage(Response):
    fit_id: str
    matrix: Matrix | None
    standing: Standing
    test_sets: list[Matrix] = Field(description="Those it was evaluated on, or spent")
    evaluations: list[Evaluation]
    refusals: list[Entry] = Field(default=[], description="Its refused evaluations and challenges")
    analyses: list[Analysis]
    registry: list[Registration]
    unreadable: LeftOut = []


class FitExport(Lineage):
    format: str = "stackledger-fit/1"
    exported_at: datetime
    fit: Fit
    ledger: list[Entry]
    ledger_head: Head
