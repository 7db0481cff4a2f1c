"""The command line keeps up with the API, and starts without the service's libraries."""

import inspect
import subprocess
import sys
from dataclasses import fields
from typing import get_args

import pytest

from stackledger.cli import fits, options, upload
from stackledger.readers import ReadOptions
from stackledger.schemas import analyses, common, matrices
from stackledger.schemas.fits import FitOptions
from stackledger.schemas.matrices import Declaration

HEAVY = {"alembic", "dbos", "fastapi", "numpy", "polars", "pyarrow", "sqlalchemy", "starlette"}


@pytest.mark.parametrize(
    ("arguments", "needed", "unwanted"),
    [
        (["-c", "from stackledger import Client"], "pydantic", {"httpx", "rich", "typer"}),
        (["-m", "stackledger", "--help"], "typer", {"httpx", "rich", "pydantic"}),
    ],
)
def test_start_up_loads_no_more_than_it_needs(arguments, needed, unwanted):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert needed in loaded
    assert loaded & (HEAVY | unwanted) == set()


def test_choices_are_the_apis():
    for name, home in {
        "Role": common,
        "Unit": common,
        "Scale": common,
        "UnitState": matrices,
        "AnalysisKind": analyses,
    }.items():
        assert get_args(getattr(options, name)) == get_args(getattr(home, name))


def test_every_option_of_the_api_has_a_flag():
    reading = {field.name for field in fields(ReadOptions)} | set(Declaration.model_fields)
    assert reading - set(inspect.signature(upload.upload).parameters) == {"project"}
    assert set(FitOptions.model_fields) <= set(inspect.signature(fits.fit).parameters)


def test_help_comes_in_sections(run):
    assert "Running the service:\n  serve" in run("--help").stdout
    assert "Reading:\n  --layout" in run("upload", "--help").stdout
