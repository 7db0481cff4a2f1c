"""Class probabilities give one matrix however they are written, and the guard knows it."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.classes.cases import CLASSES, MODELS, classifiers, declared, reordered
from tests.harness import npy, ok, refused

FILES = {"unit": "observation", "scale": "probabilities"}
JSON = declared(1, 30)
ROWS = pd.DataFrame({"id": JSON["observations"], "y": JSON["y"]})


def wide(mark=":", models=MODELS):
    cells = {
        f"{model}{mark}{name}": JSON["values"][:, MODELS.index(model), at]
        for model in models
        for at, name in enumerate(CLASSES)
    }
    return ROWS.assign(**cells)


def of_one(model):
    return ROWS.join(pd.DataFrame(JSON["values"][:, MODELS.index(model)], columns=CLASSES))


def csv(frame, name="oof.csv", **options):
    return name, frame.to_csv(index=False, **options).encode()


def saved(write):
    write(file := io.BytesIO())
    return "oof", file.getvalue()


BY_MODEL = pd.concat([of_one(model).assign(model=model) for model in MODELS])
LAYOUTS = {
    "wide": ([csv(wide())], {}),
    "german": ([csv(wide(), sep=";", decimal=",")], {}),
    "parquet": ([saved(wide().to_parquet)], {}),
    "xlsx": ([saved(lambda file: wide().to_excel(file, index=False))], {}),
    "names made by R": ([csv(wide("."))], {}),
    "underscores": ([csv(wide("_"))], {}),
    "outcomes in capitals": ([csv(wide().assign(y=ROWS.y.str.upper()))], {}),
    "a file for each model": ([csv(of_one(model), f"{model}.csv") for model in MODELS], {}),
    "named files": ([csv(of_one(model)) for model in MODELS], {"model_names": MODELS}),
    "folds": ([csv(wide()[:10]), csv(wide()[10:])], {"combine": "append"}),
    "a row for each model": ([csv(BY_MODEL)], {}),
    "a row for each number": ([csv(BY_MODEL.melt(["id", "y", "model"], var_name="class"))], {}),
    "chosen models": ([csv(wide().assign(**{"other:cat": 0.5}))], {"models": MODELS}),
    **{
        f"npy in order {order}": (
            [npy(np.asarray(JSON["values"], order=order)), csv(ROWS)],
            {"models": MODELS, "classes": CLASSES, "combine": "join"},
        )
        for order in "CF"
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_the_same_matrix(api, layout):
    files, options = LAYOUTS[layout]
    stored = api.upload(**JSON)
    assert (stored["models"], stored["classes"]) == (MODELS, CLASSES)
    assert ok(api.try_upload_files(*files, **FILES, **options), 200)["id"] == stored["id"]


def test_a_download_gives_back_what_was_sent(api):
    values = ok(api.get(f"/v1/matrices/{api.upload(**JSON)['id']}/values"))
    assert (values["classes"], values["y"]) == (CLASSES, JSON["y"])
    assert values["values"] == JSON["values"].tolist()


@pytest.mark.parametrize(
    ("header", "labels", "options", "classes"),
    [
        ("A,B", ("0", "1"), {}, ["0", "1"]),
        ("A,B", ("0.0", "1.0"), {}, ["0.0", "1.0"]),
        ("A,B", ("FALSE", "TRUE"), {}, ["FALSE", "TRUE"]),
        ("A,B", ("well", "ill"), {"classes": ["well", "ill"]}, ["well", "ill"]),
        ("A:ill,B:ill", ("well", "ill"), {}, ["well", "ill"]),
        ("A:ill,B:ill", ("well", "ill"), {"classes": ["ill", "well"]}, ["ill", "well"]),
    ],
)
def test_one_number_is_for_the_second_of_two_classes(api, header, labels, options, classes):
    """The observed class gets 0.9 from A in three rows, and from B in one."""
    rows = "".join(f"r{at},{labels[at == 3]},0.1,0.9\n" for at in range(4))
    matrix = api.upload_files(("oof.csv", f"id,y,{header}\n{rows}".encode()), **FILES, **options)
    assert matrix["classes"] == classes
    assert api.fit(matrix, method="stacking")["weights"]["A"] == pytest.approx(0.8125)


def with_cell(row, model, cell):
    values = JSON["values"].tolist()
    values[row][model] = cell
    return {"values": values}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (with_cell(4, 1, [0.5, 0.4, 0.2]), "row 5, column 'timid' sums to 1.1"),
        (with_cell(4, 1, [1.2, -0.1, -0.1]), "row 5, column 'timid', class 'cat' is too large"),
        (
            with_cell(4, 1, [0.5, 0.5]),
            "row 5, column 'timid' must be a list with a number for each",
        ),
        (with_cell(4, 1, [0.5, None, 0.5]), "row 5, column 'timid', number 2 is empty"),
        (with_cell(4, 1, None), "row 5, column 'timid'"),
        ({"y": ["cat"] * 6 + ["cow"] * 24}, "row 7: the outcome 'cow' is none of the classes"),
        ({"y": None}, "needs the outcomes"),
        ({"classes": []}, "in `classes`"),
        ({"classes": ["cat", "dog"]}, "Each cell has 3 numbers, and `classes` has 2"),
        ({"classes": ["cat", "dog", "cat"]}, "names a class twice"),
        ({"values": JSON["values"][:, :, 0]}, "There are 3 classes, and one number in each cell"),
        ({"values": JSON["values"][:, :, 0], "classes": []}, "not clear which class"),
        ({"scale": "density", "values": JSON["values"][:, :, 0], "y": None}, "`classes` is for"),
        ({"offsets": {"sharp": [0] * 30}}, "offsets are added to log densities"),
    ],
)
def test_a_fault_is_named(api, change, words):
    assert words in refused(api.try_upload(**JSON | change), 422)["detail"]


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (wide().drop(columns="timid:eel"), "no column 'timid:eel'"),
        (wide().assign(extra=0.25), "'extra' names no class"),
        (wide().assign(y=["cat", ""] * 15), "line 3 of oof.csv: the outcome ''"),
        (wide().assign(**{"noisy:dog": 0.999}), "line 2 of oof.csv, column 'noisy' sums to"),
    ],
)
def test_a_fault_in_a_file_is_named(api, frame, words):
    assert words in refused(api.try_upload_files(csv(frame), **FILES), 422)["detail"]


def test_the_probability_of_class_one_is_not_taken_for_a_density(api):
    fields = {"values": [[0.1, 0.9]] * 4, "y": [0, 0, 0, 1], "unit": "observation"}
    problem = refused(api.try_upload(**fields, scale="density"), 422)
    assert "scale=probabilities" in problem["detail"]
    assert api.upload(**fields, scale="probabilities")["classes"] == ["0", "1"]


def test_swapped_classes_stop_the_fit(api):
    fields = declared(1, 300, 2)
    one_number = fields | {"values": fields["values"][:, :, 0]}
    problem = refused(api.try_fit(api.upload(**one_number)), 409, "implausible-scale")
    assert "order of `classes`" in problem["detail"]
    assert api.try_fit(api.upload(**one_number | {"classes": ["dog", "cat"]})).is_success


def observed(values, y):
    return values[np.arange(len(y)), :, y]


@pytest.mark.parametrize("is_erased", [False, True])
@pytest.mark.parametrize("disguise", ["observed class", "its log", "other order"])
def test_test_rows_are_found_without_ids(api, disguise, is_erased):
    fields, (values, y) = declared(2) | {"observations": None}, classifiers(2)
    test = api.upload(role="test", **fields)
    if is_erased:
        api.erase(test)
    some = np.random.default_rng(0).permutation(120)[:40]
    plain = {"models": MODELS, "unit": "observation"}
    again = {
        "observed class": {"values": observed(values, y)[some], "scale": "density", **plain},
        "its log": {"values": np.log(observed(values, y))[some], **plain},
        "other order": reordered(fields, [2, 0, 1])
        | {"values": values[some][:, :, [2, 0, 1]], "y": [CLASSES[at] for at in y[some]]},
    }
    matrix = api.upload(**again[disguise])
    assert [(o["matrix_id"], o["n_units"]) for o in matrix["overlaps"]] == [(test["id"], 40)]
    refused(api.try_fit(matrix), 409, "would-spend-test-set")


def test_probabilities_that_hold_a_test_set_of_the_observed_class_are_found(api):
    api.upload(
        observed(*classifiers(2))[:40], "test", models=MODELS, unit="observation", scale="density"
    )
    refused(api.try_fit(api.upload(**declared(2))), 409, "would-spend-test-set")
