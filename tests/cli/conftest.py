import pytest
from typer.testing import CliRunner

from stackledger.cli import app
from tests.client.fixtures import client

__all__ = ["client"]


@pytest.fixture
def run(client):
    """Runs a command in this process, against the live server, and checks its exit code."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
