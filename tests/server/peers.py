"""Throwaway PostgreSQL and S3 servers on loopback, for tests that stop and start them."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.harness import answers, free_port, wait_until


def program(name, *folders):
    """A missing program skips a test on a laptop, and fails it in CI."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


class Cluster:
    def __init__(self, folder):
        self._pg_ctl = program("pg_ctl", *Path("/usr/lib/postgresql").glob("*/bin"))
        self._folder, self._port = folder, free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses root.
        if self._user:
            shutil.chown(folder, self._user)
        self.url = f"postgresql://owner@127.0.0.1:{self._port}/postgres"
        self._control("init", "-o", "--auth=trust --username=owner --no-sync --encoding=UTF8")

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}"
        self._control("start", "-o", options, "-l", f"{self._folder}/log")

    def crash(self):
        self._control("stop", "-m", "immediate")

    def _control(self, *arguments):
        command = [self._pg_ctl, "--silent", "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)


@contextmanager
def postgres_cluster():
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(folder)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.crash()


@contextmanager
def s3_bucket(folder, name):
    """Yields SeaweedFS's process, and the variables that lead a client to it."""
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    command = [program("weed"), f"-logdir={folder}", "server", "-s3", f"-dir={folder}"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=40", "-master.telemetry=false"]
    command += [f"-{flag}={port}" for flag, port in ports.items()]
    variables = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "throwaway"}
    endpoint, filer = (f"http://127.0.0.1:{ports[f'{part}.port']}" for part in ("s3", "filer"))
    with (
        (folder / "weed.log").open("wb") as log,
        subprocess.Popen(command, env=variables, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(lambda: answers(f"{endpoint}/healthz"), pause=0.2)
            httpx.post(f"{filer}/buckets/{name}/", trust_env=False).raise_for_status()
            yield process, variables | {"AWS_ENDPOINT_URL": endpoint, "AWS_ALLOW_HTTP": "true"}
        finally:
            process.kill()
