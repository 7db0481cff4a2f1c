"""Services on SQLite, and on PostgreSQL too where STACKLEDGER_TEST_POSTGRES names a server."""

import os
import secrets

import pytest
from hypothesis import settings as hypothesis_settings

from tests.harness import Deployment, Service

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

BACKENDS = ["sqlite", *(["postgresql"] if os.environ.get("STACKLEDGER_TEST_POSTGRES") else [])]


@pytest.fixture(scope="session", params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def deployment(backend, tmp_path):
    """An empty database and blob folder, on which a test starts apps or real processes."""
    with Deployment(backend, tmp_path) as deployment:
        yield deployment


@pytest.fixture
def service(deployment):
    """An in-process service of the test's own, without background jobs."""
    return deployment.app()


@pytest.fixture(scope="session")
def shared_service(backend, tmp_path_factory):
    with Deployment(backend, tmp_path_factory.mktemp("shared")) as deployment:
        yield deployment.app()


@pytest.fixture
def api(shared_service) -> Service:
    """A new project in a shared in-process service."""
    return shared_service.in_new_project(f"p{secrets.token_hex(4)}")


@pytest.fixture(scope="session")
def live_server(tmp_path_factory):
    """A real `stackledger serve` on SQLite, with jobs. Tests make their own projects in it."""
    with Deployment("sqlite", tmp_path_factory.mktemp("live")) as deployment:
        yield deployment.server()


@pytest.fixture
def live(live_server):
    """A new project in a real server, which runs analyses."""
    return live_server.in_new_project(f"p{secrets.token_hex(4)}")


@pytest.fixture
def team(service):
    """An admin and a modeller, with tokens."""
    admin = service.issue("admin")
    return admin, admin.issue("modeller")
