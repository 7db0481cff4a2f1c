import pytest

from tests.readers.uploads import npy, read, refusal

LONG = "id,arm,model,lpd\n1,a,A,-1.5\n2,b,B,-4.5\n2,b,A,-2.5\n01,a,B,-3.5\n"
VALUES = [[-1.5, -3.5], [-2.5, -4.5]]


def test_long_form_is_matched_by_id():
    table = read(LONG)
    assert (table.models, table.values.tolist()) == (("A", "B"), VALUES)
    assert (table.report.layout, table.attributes["arm"].to_list()) == ("long", ["a", "b"])
    assert table.locate(1) == "line 4 of scores.csv"
    assert read(LONG, models=("B",)).values.tolist() == [[-4.5], [-3.5]]


def test_long_form_keeps_each_models_own_offsets():
    content = "id,model,lpd,jac\n1,A,-1.5,0\n1,B,-2.5,-0.75\n"
    assert read(content, offsets=("B=jac",)).offsets["B"].tolist() == [-0.75]


def test_long_form_under_other_names_must_be_declared():
    content = LONG.replace("model", "learner").replace("01", "1")
    assert "`model_column`" in refusal(content)
    assert read(content, model_column="learner").values.tolist() == VALUES
    assert read(content, layout="wide").models == ("lpd",)


def test_long_form_names_a_missing_or_repeated_id():
    assert "subject '3' (line 6 of scores.csv) is missing from model 'A'" in refusal(
        LONG + "3,c,B,-1.5\n"
    )
    assert "duplicate of subject '2' (line 6" in refusal(LONG + "2,b,B,-1.5\n")
    assert "no ids" in refusal("model,lpd\nA,-1.5\nB,-2.5\n")


def test_files_are_joined_by_id_and_named_after_their_stems():
    table = read({"A.csv": "id,lpd\n1,-1.5\n2,-2.5\n", "B.csv": "id,lpd\n2.0,-4.5\n001,-3.5\n"})
    assert (table.models, table.values.tolist()) == (("A", "B"), VALUES)
    assert table.report.combine == "join"


def test_distinct_headers_name_the_models_and_outcomes_may_come_apart():
    files = {"1": "id,A\n1,1.5\n2,2.5\n", "2": "id,B\n1,3.5\n2,4.5\n", "3": "id,y\n2,7\n1,6\n"}
    table = read(files, scale="prediction")
    assert (table.models, table.y.tolist()) == (("A", "B"), [6, 7])


def test_a_join_matches_subject_and_observation_together():
    files = {
        "a": "subject,observation,A\n1,12,-1.5\n11,2,-2.5\n",
        "b": "subject,observation,B\n11,2,-4.5\n1,12,-3.5\n",
    }
    assert read(files, unit="observation").values.tolist() == VALUES


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("id,B\n1,-3.5\n", "subject '2' (line 3 of a) is missing"),
        ("id,B\n1,-3.5\n2,-4.5\n3,-5.5\n", "subject '3' (line 4 of b) is missing"),
        ("id,y,B\n1,5,-3.5\n2,9,-4.5\n", "`y` differs between line 3 of a and line 3 of b"),
        ("B\n-3.5\n-4.5\n", "`combine`"),
        ("id,y,A,B\n3,1,-3.5,-4.5\n", "only one has 'B'"),
    ],
)
def test_files_that_do_not_match_are_refused(other, words):
    assert words in refusal({"a": "id,y,A\n1,5,-1.5\n2,6,-2.5\n", "b": other})


def test_files_without_ids_are_joined_by_position_on_request():
    files = {"A.npy": npy([-1.5, -2.5]), "B.npy": npy([-3.5, -4.5])}
    assert "`combine`" in refusal(files)
    table = read(files, combine="join")
    assert (table.models, table.values.tolist()) == (("A", "B"), VALUES)


def test_folds_are_appended_by_column_name():
    table = read({"f1": "id,A,B\n1,-1.5,-3.5\n", "f2": "B,id,A\n-4.5,2,-2.5\n"})
    assert (table.values.tolist(), table.ids["subjects"].to_list()) == (VALUES, ["1", "2"])
    assert (table.report.combine, table.locate(1)) == ("append", "line 2 of f2")


def test_the_index_of_a_first_fold_is_kept_although_it_counts():
    table = read({"f1": ",A,B\n0,-1.5,-3.5\n1,-1.5,-3.5\n", "f2": ",A,B\n2,-2.5,-4.5\n"})
    assert table.ids["subjects"].to_list() == ["0", "1", "2"]


def test_folds_that_repeat_an_id_or_lack_a_column_are_refused():
    fold = "id,A,B\n1,-1.5,-3.5\n"
    assert "both hold subject '1'" in refusal({"a": fold, "b": fold})
    assert "b does not" in refusal({"a": fold, "b": "A,B\n-1.5,-3.5\n"}, combine="append")


def test_one_column_files_that_may_be_folds_must_be_declared():
    files = {"fold1.csv": "id,A\n1,-1.5\n", "fold2.csv": "id,A\n1,-2.5\n"}
    assert "`combine`" in refusal(files)
    assert read(files, combine="append").models == ("A",)
    assert read(files, model_names=("P", "Q")).models == ("P", "Q")


def test_several_models_by_several_folds():
    cells = [(1, -1.5), (2, -4.5), (2, -2.5), (1, -3.5)]
    files = {f"run{at}": f"id,lpd\n{id_},{value}\n" for at, (id_, value) in enumerate(cells)}
    table = read(files, model_names=("A", "B", "A", "B"))
    assert (table.models, table.values.tolist()) == (("A", "B"), VALUES)
    assert table.report.combine == "append_and_join"


IN_TWO_ORDERS = {"a": "day,A\nmon,-1.5\ntue,-2.5\n", "b": "day,B\ntue,-4.5\nmon,-3.5\n"}


def test_labels_that_disagree_stop_a_join_by_position():
    assert "column 'day' differs between the files" in refusal(IN_TWO_ORDERS, combine="join")


def test_such_labels_can_be_named_as_the_id():
    assert (
        read(IN_TWO_ORDERS, combine="join", observation_column=("day",)).values.tolist() == VALUES
    )


def test_such_labels_can_be_ignored():
    table = read(IN_TWO_ORDERS, combine="join", ignore=("day",))
    assert table.values.tolist() == [[-1.5, -4.5], [-2.5, -3.5]]


def test_a_label_for_each_whole_file_does_not_stop_it():
    files = {"a": "run,A\nx,-1.5\nx,-2.5\n", "b": "run,B\nz,-3.5\nz,-4.5\n"}
    assert read(files, combine="join").values.tolist() == VALUES


def test_a_stacking_set_and_a_test_set_are_not_taken_for_folds():
    contents = "id,A,B\n1,-1.5,-3.5\n", "id,A,B\n2,-2.5,-4.5\n"
    files = dict(zip(("stacking.csv", "test.csv"), contents, strict=True))
    assert "an upload each" in refusal(files)
    assert read(files, combine="append").n_rows == 2
    assert read(dict(zip(("oof_9.csv", "oof_10.csv"), contents, strict=True))).n_rows == 2
