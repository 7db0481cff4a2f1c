from collections.abc import Iterator
from datetime import datetime
from http import HTTPStatus

from stackledger.client.resources.connection import Connection
from stackledger.client.resources.fits import FitRef, fit_id_of
from stackledger.client.results import Version
from stackledger.client.sending.encoding import api_path, stated
from stackledger.schemas import registry
from stackledger.schemas.registry import AliasMove, RegistryEntry

VersionRef = int | registry.Version


class Registry(Connection):
    def register(self, name: str, fit: FitRef, *, description: str | None = None) -> Version:
        """The next version of `name`, or the version that this fit already is."""
        body = {"fit_id": fit_id_of(fit), "description": description}
        path = api_path("registry", name, "versions")
        return self._write(Version, "POST", path, body, repeatable=True, project=self.project)

    def set_alias(
        self,
        name: str,
        alias: str,
        version: VersionRef,
        *,
        expected_version: VersionRef | None = None,
        reason: str | None = None,
    ) -> AliasMove:
        """With `expected_version` (0 for none), raises AliasMovedError if it is elsewhere."""
        body = {
            "version": getattr(version, "version", version),
            "expected_version": getattr(expected_version, "version", expected_version),
            "reason": reason,
        }
        path = api_path("registry", name, "aliases", alias)
        project = getattr(version, "project", self.project)
        # After a lost answer, a repeat would take its own move for a rival's, or undo a rival's.
        return self._write(AliasMove, "PUT", path, body, repeatable=False, project=project)

    def remove_alias(self, name: str, alias: str, *, reason: str | None = None) -> AliasMove:
        """The version stays. The result has `version` None, and names it in `previous_version`."""
        path = api_path("registry", name, "aliases", alias)
        return self._write(
            AliasMove, "DELETE", path, repeatable=False, project=self.project, reason=reason
        )

    def lookup(
        self, name: str, ref: str | int = "latest", *, as_of: datetime | str | None = None
    ) -> Version:
        """`ref` is a version, an alias or `latest`. An unchanged answer is not sent twice."""
        path = api_path("registry", name, ref)
        held = self._lookups.get((self.project, path))
        response = self._transport.send(
            "GET",
            path,
            repeatable=True,
            query=stated({"project": self.project, "as_of": as_of}),
            headers=None if held is None else {"If-None-Match": held.headers["ETag"]},
        )
        if held is not None and response.status_code == HTTPStatus.NOT_MODIFIED:
            response = held
        elif "ETag" in response.headers:
            self._lookups[self.project, path] = response
        return self._parse(Version, response)

    def registry(
        self, *, include_archived: bool = False, limit: int | None = None
    ) -> Iterator[RegistryEntry]:
        """The project's registered names, newest first: all of them, or at most `limit`."""
        query = self._scoped({"include_archived": include_archived})
        return self._pages(RegistryEntry, api_path("registry"), limit, **query)

    def get_entry(self, name: str) -> RegistryEntry:
        """A name's latest version number and its aliases. `lookup` gives the weights."""
        return self._get(RegistryEntry, api_path("registry", name), project=self.project)

    def change_entry(
        self,
        name: str,
        *,
        description: str | None = None,
        archived: bool | None = None,
        reason: str | None = None,
    ) -> RegistryEntry:
        """Archiving hides an entry and deletes nothing."""
        body = {"description": description, "archived": archived, "reason": reason}
        path = api_path("registry", name)
        return self._write(
            RegistryEntry, "PATCH", path, body, repeatable=False, project=self.project
        )

    def versions(self, name: str, limit: int | None = None) -> Iterator[Version]:
        """Each version of `name` with its weights and standing, newest first."""
        path = api_path("registry", name, "versions")
        return self._pages(Version, path, limit, project=self.project)

    def alias_history(
        self, name: str, alias: str | None = None, limit: int | None = None
    ) -> Iterator[AliasMove]:
        """Every move and removal of `alias`, or of all aliases of `name`, newest first."""
        path = api_path("registry", name, "history")
        return self._pages(AliasMove, path, limit, project=self.project, alias=alias)
