"""The guard's ways on, from the command line."""

import pytest

from tests.cli.test_commands import data, declared, made
from tests.harness import names, refitted, scores


@pytest.fixture
def upload(run, tmp_path):
    def upload(values, first_id, role, *options):
        rows = [["id", *names(4)], *([first_id + n, *row] for n, row in enumerate(values.tolist()))]
        file = tmp_path / "scores.csv"
        file.write_text("\n".join(",".join(map(str, row)) for row in rows))
        return made(run, "upload", file, *declared(role), *options)

    return upload


def test_a_refusal_gives_the_command_that_parts_namesakes(run, upload):
    test, stacking = upload(scores(2), 21, "test"), upload(scores(1), 1, "stacking")
    advice = run("fit", stacking, code=3).stderr
    assert f"stackledger distinct {stacking} --from" in advice
    assert made(run, "units", test, "--shared-with", stacking).split() == [*map(str, range(21, 31))]
    assert test in run("distinct", stacking, "--from", test, "--reason=Two trials").stdout
    assert "Two trials" in " ".join(
        run("evaluate", made(run, "fit", stacking), test).stdout.split()
    )


def test_batches_rivals_and_a_late_fit(run, upload):
    stacking = upload(scores(1), 1, "stacking")
    fit, rival = made(run, "fit", stacking), made(run, "fit", stacking, "--method=equal")
    batches = upload(scores(2), 100, "test"), upload(scores(3), 200, "test")
    pooled = data(run, "evaluate", fit, *batches, "--against", rival)
    assert (pooled["n_rows"], pooled["comparisons"][-1]["against"]) == (60, rival)
    late = made(run, "fit", stacking, "--method=best")
    assert "--exploratory" in run("evaluate", late, batches[0], code=3).stderr
    assert "Exploratory" in run("evaluate", late, batches[0], "--exploratory=Curious").stdout
    assert "exploratory" in run("list", "evaluations").stdout


def test_a_confirmed_mistake_is_superseded(run, upload):
    fit, wrong = made(run, "fit", upload(scores(1), 1, "stacking")), upload(-scores(2), 100, "test")
    assert "--confirm" in run("evaluate", fit, wrong, code=3).stderr
    first = made(run, "evaluate", fit, wrong, "--confirm=It is right")
    right = upload(refitted(scores(2)), 100, "test", "--supersedes", wrong, "--reason=It was not")
    assert data(run, "evaluate", fit, right)["status"] == "primary"
    assert "superseded" in run("show", first).stdout


def test_challenges(run, upload):
    stacking = upload(scores(1), 1, "stacking")
    fit, rival = made(run, "fit", stacking), made(run, "fit", stacking, "--method=best")
    test = upload(scores(2), 100, "test", "--challenges=2", "--wins=1")
    answer = made(run, "challenge", rival, fit, test)
    assert "answers left    1" in run("show", answer).stdout
    assert made(run, "list", "challenges") == answer


@pytest.mark.parametrize(
    ("listed", "cause"),
    [('"x"\r\n"5"\r\n"29"\r\n', "trained on '29'"), ('"","x"\n"1",29\n', "one id on each line")],
)
def test_training_ids_come_from_a_file(run, tmp_path, listed, cause):
    (tmp_path / "trained.csv").write_text(listed)
    (tmp_path / "test.csv").write_text("id,A,B\n29,-1.5,-2.5\n30,-0.5,-1.25\n")
    options = *declared("test"), "--trained-on", tmp_path / "trained.csv"
    assert cause in run("upload", tmp_path / "test.csv", *options, code=1).stderr
