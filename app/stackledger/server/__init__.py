"""Assembling and running the service."""

from stackledger.server.app import create_app

__all__ = ["create_app"]
