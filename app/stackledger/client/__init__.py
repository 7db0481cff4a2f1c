"""The Python client: one object for the whole API, and every error that it raises."""

from stackledger.client.failures import *  # noqa: F403
from stackledger.client.resources.access import Access
from stackledger.client.resources.analyses import Analyses
from stackledger.client.resources.evaluations import Evaluations
from stackledger.client.resources.fits import Fits
from stackledger.client.resources.ledger import Ledger
from stackledger.client.resources.matrices import Matrices
from stackledger.client.resources.registry import Registry
from stackledger.client.resources.series import SeriesResource
from stackledger.errors import *  # noqa: F403


class Client(Matrices, Fits, Evaluations, Analyses, SeriesResource, Registry, Ledger, Access):
    """A connection to one service, working in one project. Threads may share it.

    `url`, `token` and `project` default to STACKLEDGER_URL, STACKLEDGER_TOKEN and
    STACKLEDGER_PROJECT. Wherever a method wants an id, the result that carries the id will do.
    """
