from collections.abc import Iterator

from pydantic import Field

from stackledger.client.resources.connection import Connection, id_of
from stackledger.client.sending.encoding import api_path
from stackledger.schemas import access
from stackledger.schemas.access import AccessRole, Identity, Project, Token


class IssuedToken(access.IssuedToken):
    token: str = Field(repr=False)  # A notebook saves whatever it displays.


class Access(Connection):
    def identity(self) -> Identity:
        """Who the service takes the caller to be."""
        return self._get(Identity, api_path("identity"))

    def create_project(self, name: str, description: str | None = None) -> Project:
        """For a service-wide admin. A project that exists is returned as it is."""
        body = {"name": name, "description": description}
        return self._write(Project, "POST", api_path("projects"), body, repeatable=True)

    def projects(self, limit: int | None = None) -> Iterator[Project]:
        """Newest first. A token that belongs to a project sees only that one."""
        return self._pages(Project, api_path("projects"), limit)

    def create_token(
        self,
        name: str,
        role: AccessRole,
        *,
        project: str | None = None,
        expires_in_days: float | None = None,
    ) -> IssuedToken:
        """For the client's project, unless another is given. The secret is in `.token`."""
        body = {
            "name": name,
            "role": role,
            "project": project or self.project,
            "expires_in_days": expires_in_days,
        }
        return self._write(IssuedToken, "POST", api_path("tokens"), body, repeatable=False)

    def tokens(self, limit: int | None = None) -> Iterator[Token]:
        """Newest first, revoked and expired ones included, and never their secrets."""
        return self._pages(Token, api_path("tokens"), limit, project=self.project)

    def revoke_token(self, token: str | Token) -> Token:
        """`token` is a token's id, never its secret."""
        return self._write(Token, "DELETE", api_path("tokens", id_of(token)), repeatable=False)
