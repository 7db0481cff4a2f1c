"""Whatever is edited, deleted or inserted, verification fails or no answer changes."""

import pytest

from stackledger.domain.audit.verification import verify_project
from stackledger.errors import NotFoundError
from stackledger.storage.schema import metadata
from stackledger.storage.search import _terms
from tests.audit.tampering import every_answer

TABLES = [table for table in metadata.sorted_tables if table.name not in ("tokens", "workers")]


@pytest.fixture(scope="module")
def require_found_or_harmless(trial):
    assert trial.api.verification()["faults"] == []
    before = every_answer(trial)

    def check(table, statement, *values):
        with trial.edited(table.name, statement, *values):
            try:
                faults = verify_project(trial.store, "trial").faults
            except NotFoundError:
                assert table.name == "projects"
                return
            assert all(fault.concerns in fault.message for fault in faults)
            assert faults or every_answer(trial) == before, (statement, values)

    return check


def rows_of(trial, table):
    """Of the index, those that the project's list of fits walks, so that an edit would show."""
    (walked,) = _terms(metadata.tables["fits"], [("project", "trial")])
    where = {"projects": "name = 'trial'", "search_terms": f"term = {walked}"}.get(table.name, "1")
    cursor = trial.database.execute(f"SELECT * FROM {table.name} WHERE {where}")
    names = [description[0] for description in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def only(table, row):
    keys = [column.name for column in table.primary_key]
    return " AND ".join(f"{key} = ?" for key in keys), *(row[key] for key in keys)


def another(column, value):
    kind = column.type.python_type
    if kind is bool:
        return not value
    if value is None:
        return {str: "{}", bytes: b"\x0f"}.get(kind, 1)
    if kind is str and not value.startswith(("{", "[")):
        return f"x{value.strip()}"
    # A space leaves JSON readable, and a thousand steps past every key that is in use.
    return value + {str: " ", bytes: b"\x0f", float: 0.25}.get(kind, 1000)


@pytest.mark.parametrize("table", TABLES, ids=str)
def test_each_column_is_altered(trial, require_found_or_harmless, table):
    rows = rows_of(trial, table)
    for column in table.c:
        filled = [row for row in rows if row[column.name] is not None]
        assert filled, f"Let the history put something into {column}."
        empty = [row for row in rows if row[column.name] is None]
        edits = [(row, another(column, row[column.name])) for row in (filled[0], *empty[-1:])]
        for row, value in [*edits, *[(filled[0], None)] * column.nullable]:
            where, *key = only(table, row)
            change = f"UPDATE {table.name} SET {column.name} = ? WHERE {where}"
            require_found_or_harmless(table, change, value, *key)


@pytest.mark.parametrize("table", TABLES, ids=str)
def test_a_row_is_deleted(trial, require_found_or_harmless, table):
    where, *key = only(table, rows_of(trial, table)[-1])
    require_found_or_harmless(table, f"DELETE FROM {table.name} WHERE {where}", *key)


@pytest.mark.parametrize("table", [each for each in TABLES if each.name != "projects"], ids=str)
def test_a_row_is_forged(trial, require_found_or_harmless, table):
    """Under each new key, and also in the name of a project that nobody would verify."""
    row = rows_of(trial, table)[0]
    forgeries = [row | {key.name: another(key, row[key.name])} for key in table.primary_key]
    if "id" in row:
        forgeries.append(forgeries[0] | {"project": "elsewhere"})
    for forged in forgeries:
        if table.name == "registry_versions":  # A fit has one version under a name.
            forged["fit_id"] += " "
        if table.name == "series":  # A name has one series.
            forged["name"] += "2"
        insert = f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(forged))})"
        require_found_or_harmless(table, insert, *forged.values())


def test_a_forged_project_does_not_verify(trial):
    copy = "SELECT 'new', description, actor, created_at, 0, printf('%064d', 0), 0, 0 FROM projects"
    with trial.edited("projects", f"INSERT INTO projects {copy} LIMIT 1"):
        assert not verify_project(trial.store, "new").valid


@pytest.mark.parametrize(
    ("table", "change", "record"),
    [
        ("analyses", "UPDATE analyses SET result = '{}' WHERE id = ?", "analysis"),
        ("analyses", "UPDATE analyses SET kind = 'bootstrap' WHERE id = ?", "analysis"),
        ("search_terms", "DELETE FROM search_terms WHERE record_id = ?", "evaluation"),
        ("fits", "UPDATE fits SET search_text = '' WHERE id = ?", "fit"),
        ("fits", "UPDATE fits SET document = 'torn' WHERE id = ?", "fit"),
        ("matrices", "UPDATE matrices SET checksum = 0 WHERE id = ?", "stacking"),
        ("matrices", "UPDATE matrices SET withdrawn = '' WHERE id = ?", "test"),
        ("matrices", "UPDATE matrices SET layout = 'torn' WHERE id = ?", "test"),
    ],
)
def test_a_fault_names_its_record_and_no_other(trial, table, change, record):
    record_id = getattr(trial, record)["id"]
    with trial.edited(table, change, record_id):
        (fault,) = trial.api.verification()["faults"]
    assert fault["concerns"] == record_id
