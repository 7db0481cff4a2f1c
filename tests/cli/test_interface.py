"""The command line keeps up with the API, and starts without the service's libraries."""

import inspect
import subprocess
import sys
from dataclasses import fields
from typing import get_args

import pytest

from stackledger.cli import options, upload
from stackledger.cli.generated import QUICK
from stackledger.domain.matrices.declaration import Declaration
from stackledger.readers import ReadOptions
from stackledger.schemas import common, matrices
from stackledger.stacking import CELL_TYPES, SCORING_RULES
from stackledger.stacking.analyses import ANALYSES, ANALYSIS_OPTIONS
from stackledger.stacking.recipes import FIT_OPTIONS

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
        "UnitState": matrices,
    }.items():
        assert get_args(getattr(options, name)) == get_args(getattr(home, name))


def test_the_flags_that_are_known_without_the_models_have_their_types():
    for command, models in {"fit": FIT_OPTIONS, "analyse": ANALYSIS_OPTIONS}.items():
        types = {name: str if option.choices else option.type for name, option in models.items()}
        assert QUICK[command].items() <= types.items()


def test_every_option_of_the_api_has_a_flag():
    reading = {field.name for field in fields(ReadOptions)} | set(Declaration.model_fields)
    assert reading - set(inspect.signature(upload.upload).parameters) == {"project"}


def test_help_lists_what_is_registered(run):
    fitting = run("fit", "--help").stdout
    assert "|".join(dict.fromkeys(rule.name for rule in SCORING_RULES)) in fitting
    assert [name for name in FIT_OPTIONS if f"--{name[:5].replace('_', '-')}" not in fitting] == []
    assert ", ".join(ANALYSES) in " ".join(run("analyse", "--help").stdout.split())
    assert ", ".join(CELL_TYPES) in " ".join(run("upload", "--help").stdout.split())
