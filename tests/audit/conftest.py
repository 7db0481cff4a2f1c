import pytest

from tests.audit.tampering import tampered_with


@pytest.fixture(scope="session")
def trial(tmp_path_factory):
    with tampered_with(tmp_path_factory.mktemp("tampering")) as history:
        yield history
