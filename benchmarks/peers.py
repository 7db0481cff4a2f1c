"""Other ways to get the same weights. Those in R and ArviZ run in processes of their own."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, minimize

from stackledger.stacking.arrays import Floats

HERE = Path(__file__).parent
# ArviZ 1.x needs a newer Python than this project does, so it can be given another interpreter.
ARVIZ_PYTHON = os.environ.get("STACKLEDGER_ARVIZ_PYTHON", sys.executable)


def slsqp(log_density: Floats, *, tuned: bool = False) -> Floats:
    """ArviZ's method: SLSQP with the analytic gradient, from equal weights.

    ArviZ divides the whole matrix for each gradient. `tuned` takes a matrix-vector product instead.
    """
    density, n_models = np.exp(log_density), log_density.shape[1]

    def gradient(weights: Floats) -> Floats:
        mixture = density @ weights
        return -(1 / mixture) @ density if tuned else -(density / mixture[:, None]).sum(axis=0)

    with np.errstate(all="ignore"):
        return minimize(
            lambda weights: -np.log(density @ weights).sum(),
            np.full(n_models, 1 / n_models),
            jac=gradient,
            method="SLSQP",
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(np.ones(n_models), 1, 1),
        ).x


class Outcome(NamedTuple):
    version: str
    seconds: float
    weights: Floats


def run_peer(peer: str, log_density: Floats, limit: float) -> Outcome | str:
    """The peer's own timing, without start-up or reading; or why there is none.

    `peer` is `loo` or `mixsqp` in R, or a method of `arviz.compare`.
    """
    command = [ARVIZ_PYTHON, str(HERE / "peer_arviz.py")]
    if peer in ("loo", "mixsqp"):
        if (rscript := shutil.which("Rscript")) is None:
            return "Rscript is not on PATH"
        command = [rscript, str(HERE / "peer.R")]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix"
        log_density.T.tofile(path)
        command += [peer, str(path), str(log_density.shape[1])]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=limit)
        except subprocess.TimeoutExpired:
            return f"did not finish in {limit:g} s"
    if done.returncode:
        return "failed: " + " ".join(done.stderr.split())[-120:]
    version, seconds, *weights = done.stdout.splitlines()[-1].split()
    return Outcome(version, float(seconds), np.array(weights, dtype=float))
