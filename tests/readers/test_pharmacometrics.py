import math

import pytest

from tests.readers.uploads import phi, read, refusal

DECLARED = {"scale": "minus_two_log", "scheme": "kfold"}
RUN = phi([(7, 10.5), (3, 20.25)])
MONOLIX = "id,importanceSampling\n3,24.5\n7,14.5\n"


def test_runs_are_joined_on_id_and_not_on_position():
    table = read({"run1.phi": RUN, "run2.phi": phi([(3, 21.5), (7, 11.5)])}, **DECLARED)
    assert (table.models, table.ids["subjects"].to_list()) == (("run1", "run2"), ["7", "3"])
    assert (table.values.tolist(), table.offsets) == ([[10.5, 11.5], [20.25, 21.5]], {})


def test_a_subject_without_observations_is_skipped():
    table = read({"run.phi": phi([(1, 10.5), (2, 0), (3, 11.5)])}, **DECLARED)
    assert (table.ids["subjects"].to_list(), table.report.files[0].skipped_lines) == (
        ["1", "3"],
        [4],
    )


def test_one_of_several_tables_must_be_chosen():
    files = {"run.phi": RUN + phi([(7, 1.5), (3, 2.5)], "Importance Sampling", number=2)}
    assert "2, 'Importance Sampling'" in refusal(files, **DECLARED)
    assert read(files, table=(2,), **DECLARED).values.tolist() == [[1.5], [2.5]]


@pytest.mark.parametrize(
    ("content", "options", "word"),
    [
        (phi([(1, 1.5)], objective="SAEMOBJ"), DECLARED, "SAEMOBJ"),
        (phi([(1, 1.5)], objective="MCMCOBJ"), DECLARED, "MCMCOBJ"),
        (phi([(1, 1.5)], "First Order (Evaluation): D-OPTIMALITY"), DECLARED, "design criterion"),
        (RUN[: RUN.rindex(" 2.5")], DECLARED, "line 4"),
        (RUN, {"scale": "minus_two_log"}, "`scheme`"),
        (MONOLIX, {"scale": "minus_two_log"}, "`scheme`"),
        (MONOLIX, {"scheme": "kfold"}, "minus_two_log"),
        ("id,importanceSampling,linearization\n1,2.5,3.5\n", DECLARED, "`value_column`"),
    ],
)
def test_what_is_no_held_out_likelihood_is_refused(content, options, word):
    assert word in refusal(content, **options)


def test_mixing_the_tools_needs_record_counts_and_restores_the_constant():
    files = {"nm.phi": RUN, "mlx.txt": MONOLIX}
    assert "`record_counts`" in refusal(files, **DECLARED)
    table = read({**files, "n.csv": "ID,n_obs\n3,4\n5,9\n7,2\n"}, **DECLARED)
    assert (table.record_counts.tolist(), list(table.offsets)) == ([2, 4], ["nm"])
    assert table.offsets["nm"] == pytest.approx([-math.log(2 * math.pi) * k for k in (1, 2)])


@pytest.mark.parametrize(
    ("counts", "words"), [("3,4\n", "subject '7'"), ("3,4\n7,1.5\n", "line 3 of n.csv")]
)
def test_record_counts_must_be_complete_and_whole(counts, words):
    assert words in refusal({"nm.phi": RUN, "n.csv": "ID,n_obs\n" + counts}, **DECLARED)


def test_files_of_one_name_need_model_names():
    files = {"w1/individualLL.txt": MONOLIX, "w2/individualLL.txt": MONOLIX}
    assert "`model_names`" in refusal(files, **DECLARED)
    assert read(files, model_names=("w1", "w2"), **DECLARED).models == ("w1", "w2")


def test_a_hand_coded_likelihood_keeps_its_own_count(api):
    """Student's t fits better by 0.2 for each record, and normal OBJ looks better by 0.72."""
    n_obs = {subject: 1 + subject % 4 for subject in range(1, 13)}
    normal = phi([(i, n * (5 + i / 7 - math.log(2 * math.pi))) for i, n in n_obs.items()])
    student = phi([(i, n * (4.6 + i / 7)) for i, n in n_obs.items()], "Laplacian Conditional")
    runs = [("normal.phi", normal.encode()), ("t.phi", student.encode())]
    alike = "ID,n_obs\n" + "".join(f"{i},{n}\n" for i, n in n_obs.items())
    for counts in ([], [("n.csv", alike.encode())]):
        assert "'n_obs:t'" in api.try_upload_files(*runs, *counts, **DECLARED).json()["detail"]
    apart = "ID,n_obs,n_obs:t\n" + "".join(f"{i},{n},0\n" for i, n in n_obs.items())
    matrix = api.upload_files(*runs, ("n.csv", apart.encode()), **DECLARED)
    fit = api.fit(matrix, confirm={"reason": "made to differ by a constant"})
    assert fit["weights"] == {"normal": 0, "t": 1}


@pytest.mark.parametrize(
    ("counts", "word"),
    [("ID,n_obs,n_obs:rnu\n7,1,1\n3,2,2\n", "'rnu'"), ("ID,n_obs:a\n7,1\n3,2\n", "for 'b'")],
)
def test_counts_must_match_the_runs(counts, word):
    assert word in refusal({"a.phi": RUN, "b.phi": RUN, "n.csv": counts}, **DECLARED)


def test_without_counts_the_note_says_when_the_constant_matters():
    (note,) = read({"a.phi": RUN, "b.phi": RUN}, **DECLARED).report.notes
    assert "hand-coded likelihood or M3" in note


def test_each_run_may_have_its_own_table(api):
    steps = RUN + phi([(7, 1.5), (3, 2.5)], "Importance Sampling", number=2)
    saem = phi([(7, 9), (3, 9)], "SAEM", "SAEMOBJ") + phi([(7, 3.5), (3, 4.5)], "IMP", number=2)
    assert read({"a.phi": RUN, "b.phi": saem}, **DECLARED).values[0].tolist() == [10.5, 3.5]
    files = {"a.phi": steps, "n.csv": "ID,n_obs\n3,1\n7,1\n", "b.phi": steps}
    assert read(files, table=(2, 1), **DECLARED).values[0].tolist() == [1.5, 10.5]
    assert "3 numbers for 2" in refusal(files, table=(2, 1, 1), **DECLARED)
    sent = [(name, content.encode()) for name, content in files.items()]
    reading = api.upload_files(*sent, table=[2, 1], **DECLARED)["reading"]
    assert [file["table"] for file in reading["files"]] == [2, 1, None]
    twice = api.try_upload_files(*sent, table=1, **DECLARED | {"scheme": ["kfold", "loso"]})
    assert "`scheme` takes one value" in twice.json()["detail"]


def test_an_id_that_comes_again_is_another_person():
    runs = {f"{n}.phi": phi([(1, 1.5 + n), (2, 0), (1, 3.5), (2, 4.5)]) for n in (0, 1)}
    table = read(runs, **DECLARED)
    assert table.ids["subjects"].to_list() == ["1", "1#2", "2#2"]
    assert table.values.tolist() == [[1.5, 2.5], [3.5, 3.5], [4.5, 4.5]]


def test_names_may_be_quoted():
    content = 'TABLE NO. 1: First Order\n"SUBJECT_NO","ID","ETC(1,1)","OBJ"\n1,7,0.1,10.5\n'
    assert read({"a.phi": content}, **DECLARED).values.tolist() == [[10.5]]


def dollar_table(names, rows):
    lines = ["".join(f"{cell:12.4E}" for cell in row) + "\n" for row in rows]
    top = f"TABLE NO.  1\n {'  '.join(names)}\n"
    return "".join(top + "".join(lines[at : at + 900]) for at in range(0, len(lines), 900))


def test_a_table_of_records_gives_each_individuals_objective_once():
    content = dollar_table(["ID", "OBJI", "TIME"], [(7, 10.5, 0), (7, 10.5, 1), (3, 20.25, 0)])
    table = read({"a.tab": content, "b.phi": RUN}, **DECLARED)
    assert (table.models, table.values.tolist()) == (("a", "b"), [[10.5] * 2, [20.25] * 2])


def test_a_table_of_predictions_is_read_over_its_pages_and_without_its_doses():
    rows = [(at // 4 + 1, at % 4 == 0, at, at + 0.5, at - 0.5) for at in range(1000)]
    files = {"sdtab1": dollar_table(["ID", "MDV", "DV", "PRED", "IPRED"], rows)}
    stated = {"unit": "observation", "scale": "prediction", "y_column": "DV"}
    assert "`models`" in refusal(files, **stated)
    table = read(files, models=("PRED", "IPRED"), **stated)
    assert table.y.tolist() == [at for at in range(1000) if at % 4]
    assert table.ids["subjects"].to_list()[2:4] == ["1", "2"]
    assert table.values[-1].tolist() == [999.5, 998.5]


def test_a_table_keeps_people_apart_whose_ids_were_reused_or_rounded():
    stated = {"unit": "observation", "scale": "prediction", "y_column": "DV", "models": ("PRED",)}
    reused, rounded = (
        dollar_table(["ID", "DV", "PRED"], [(subject, 1.5, 2.5) for subject in ids])
        for ids in ((1, 1, 99999, 1, 1), (100101, 100102))
    )
    assert read(reused, **stated).ids["subjects"].to_list() == ["1", "1", "99999", "1#2", "1#2"]
    assert "IDFORMAT" in refusal(rounded, **stated)
