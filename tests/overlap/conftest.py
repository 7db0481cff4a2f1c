from tests.client.fixtures import client

__all__ = ["client"]
