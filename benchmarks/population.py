"""Filling a project quickly, through the service's own functions and without HTTP."""

from contextlib import closing

import numpy as np
from sqlalchemy import event

from stackledger.domain.access.caller import LOCAL_ADMIN
from stackledger.domain.fits.fitting import create_fit
from stackledger.domain.fits.requests import FitRequest
from stackledger.settings import Settings
from stackledger.storage import Store
from tests.harness import Deployment, Service

MODELS = [f"model{number}" for number in range(10)]


def add_fits(deployment: Deployment, server: Service, n: int) -> list[str]:
    """Declared fits in the server's project, each with five models, a name and two tags."""
    generator = np.random.default_rng()
    with closing(Store(Settings(**deployment.settings))) as store:
        if store.database.is_sqlite:
            event.listen(
                store.database.engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=OFF")
            )
        requests = (
            FitRequest(
                method="fixed",
                unit="subject",
                scale="log_density",
                project=server.project,
                weights=dict(
                    zip(
                        generator.choice(MODELS, 5, replace=False).tolist(),
                        generator.dirichlet(np.ones(5)).tolist(),
                        strict=True,
                    )
                ),
                name=f"nightly run {number}",
                tags=[f"team{number % 4}", f"study{number % 10}"],
            )
            for number in range(n)
        )
        return [create_fit(store, LOCAL_ADMIN, request)[0].id for request in requests]
