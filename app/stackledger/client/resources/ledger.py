from collections.abc import Iterator

from stackledger.client.resources.connection import Connection, id_of
from stackledger.client.results import Verification
from stackledger.client.sending.encoding import api_path
from stackledger.schemas.common import Recorded
from stackledger.schemas.ledger import Entry


class Ledger(Connection):
    def ledger(
        self,
        *,
        action: str | None = None,
        concerns: str | Recorded | None = None,
        limit: int | None = None,
    ) -> Iterator[Entry]:
        """The project's entries, newest first, refusals included.

        `action` keeps one kind of entry, and `concerns` those about one record or its id.
        """
        query = {"action": action, "concerns": None if concerns is None else id_of(concerns)}
        return self._pages(Entry, api_path("ledger"), limit, **self._scoped(query))

    def verify_ledger(self) -> Verification:
        """Recompute the chain and hold the stored records against it. Check `valid`."""
        return self._get(Verification, api_path("ledger", "verify"), project=self.project)
