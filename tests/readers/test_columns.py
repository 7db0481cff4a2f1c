import pytest

from tests.readers.uploads import read, refusal


def beside_fractions(name, cells):
    return f"lda,gam,{name}\n" + "".join(f"0.{i}1,0.{i}7,{cell}\n" for i, cell in enumerate(cells))


def test_names_give_roles_in_any_letter_case():
    table = read("Subject,OBSERVATION,Y,arm,A\ns1,1,2.5,low,3.5\n", scale="prediction")
    assert (table.ids["subjects"][0], table.ids["observations"][0], table.y[0]) == ("s1", "1", 2.5)
    assert (table.models, table.attributes["arm"][0]) == (("A",), "low")
    assert table.report.columns.items() >= {"subject_column": "Subject", "y_column": "Y"}.items()


def test_id_belongs_to_the_target_unit():
    assert read("id,A\n007,-1.5\n").ids["subjects"].to_list() == ["007"]
    table = read("subject,id,A\ns1,7,-1.5\n", unit="observation")
    assert (table.ids["subjects"][0], table.ids["observations"][0]) == ("s1", "7")
    assert "`subject_column`" in refusal("ID,observation,A\n1,1,-1.5\n", unit="observation")


@pytest.mark.parametrize(("first", "ids"), [((0, 1), None), ((1, 2), None), ((2, 5), ["2", "5"])])
def test_an_unnamed_first_column_is_the_id_unless_it_counts(first, ids):
    table = read(f",A\n{first[0]},-1.5\n{first[1]},-2.5\n")
    assert (None if table.ids.get("subjects") is None else table.ids["subjects"].to_list()) == ids


def test_options_give_roles():
    table = read(
        "who,w,fold,junk,jac,lambda=1,B\np,2,1,9,-0.25,-1.5,-2.5\n",
        subject_column="WHO",
        weight_column="w",
        attributes=("fold",),
        ignore=("junk",),
        offsets=("lambda=1=jac", "B=jac"),
    )
    assert (table.models, table.ids["subjects"][0], table.row_weights[0]) == (
        ("lambda=1", "B"),
        "p",
        2,
    )
    assert {model: column[0] for model, column in table.offsets.items()} == {
        "lambda=1": -0.25,
        "B": -0.25,
    }
    assert (table.attributes["fold"][0], table.report.ignored) == ("1", ["junk"])


def test_models_chooses_and_orders_columns_whatever_they_are_called():
    table = read("id,time,A,y,g\n1,3,-1.5,-2.5,a\n", models=("y", "time"))
    assert (table.models, table.values.tolist(), table.y) == (("y", "time"), [[-2.5, 3]], None)
    assert (table.report.ignored, table.report.attributes) == (["A"], ["g"])


@pytest.mark.parametrize("header", [",0,1", "id,1,2", "id,0.1,0.5"])
def test_models_may_be_called_by_numbers(header):
    assert read(f"{header}\n0,-1.5,-2.5\n").models == tuple(header.split(",")[1:])


@pytest.mark.parametrize(
    ("name", "cells", "scale"),
    [
        ("fold", [1, 2, 1, 2], "log_density"),
        ("Exposure", [0.5, 0.25, 0.75, 0.5], "prediction"),
        ("time (min)", [0.5, 1.5, 2.5, 3.5], "log_density"),
        ("age", [31.5, 42.5, 64.5, 51.5], "log_density"),
        ("digit", [3, 0, 9, 1], "density"),
        ("switched", [0, 1, 1, 0], "density"),
        ("k", [1, 2, 3, 4], "log_density"),
    ],
)
def test_a_column_that_looks_like_no_model_must_be_declared(name, cells, scale):
    content = beside_fractions(name, cells)
    assert f"Column {name!r}" in refusal(content, scale=scale)
    assert read(content, scale=scale, ignore=(name,)).models == ("lda", "gam")
    assert read(content, scale=scale, models=("lda", name)).values[:, 1].tolist() == cells


@pytest.mark.parametrize(
    ("name", "cells", "scale"),
    [
        ("knn1", [0, 1, 1, 0], "density"),
        ("decision tree", [0, 1, 1, 1], "density"),
        ("hard", [0, "-Inf", 0, 0], "log_density"),
        ("age", [-1.5, -2.5, -4.5, -1.5], "log_density"),
        ("typed", [-1, -2, -4, -1], "log_density"),
        ("time_varying", [0.5, 0.25, 0.5, 0.75], "density"),
    ],
)
def test_a_plausible_model_is_not_refused(name, cells, scale):
    assert read(beside_fractions(name, cells), scale=scale).models == ("lda", "gam", name)


@pytest.mark.parametrize("content", ["A,B\n10,12\n11,15\n", "A,B\n1,0.5\n0,0.25\n"])
def test_typed_whole_numbers_are_scores(content):
    assert read(content, scale="density").models == ("A", "B")


def test_a_positive_column_among_negative_log_densities_must_be_declared():
    rows = "".join(f"-1.{row}1,-2.{row}1,7{row}.5\n" for row in range(30))
    assert "'crcl'" in refusal("A,B,crcl\n" + rows)


def test_a_model_whose_first_rows_are_missing_is_no_attribute():
    assert "'B'" in refusal("A,B\n" + "-1.5,failed\n" * 300 + "-1.5,-2.5\n")


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"sheet": "One"}, "`sheet`"),
        ({"table": (1,)}, "`table`"),
        ({"combine": "join"}, "`combine`"),
        ({"delimiter": "ab"}, "`delimiter`"),
        ({"ignore": ("C",)}, "`ignore`"),
        ({"models": ("A", "C")}, "'C'"),
        ({"models": ("C",)}, "`models`"),
        ({"models": ("A", "A")}, "duplicate"),
        ({"models": ("A",), "ignore": ("A",)}, "one role"),
        ({"models": ("A",), "value_column": "B"}, "`value_column`"),
        ({"y_column": "C"}, "`y_column`"),
        ({"offsets": ("A",)}, "MODEL=COLUMN"),
        ({"offsets": ("C=B",)}, "not one of the models"),
        ({"offsets": ("A=C",)}, "no such column"),
        ({"model_names": ("X",)}, "`model_names`"),
        ({"record_counts": "n.csv"}, "`record_counts`"),
        ({"layout": "long"}, "`model_column`"),
        ({"layout": "wide", "model_column": "id"}, "`model_column`"),
        ({"header_line": 9}, "`header_line`"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, word):
    assert word in refusal("id,A,B\n1,-1.5,-2.5\n", **options)


def test_labels_may_contain_numbers():
    table = read("arm,date,A\n0.5 mg,01.02.2024,-1.5\n2.5 mg,02.02.2024,-2.5\n")
    assert (table.models, list(table.attributes)) == (("A",), ["arm", "date"])


def test_a_model_may_be_called_null():
    assert read('"null" "full"\n"1" -1.5 -2.5\n').models == ("null", "full")
