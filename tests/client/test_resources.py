import subprocess

import numpy as np
import pandas as pd
import pytest

from stackledger import Client, errors
from stackledger import client as public
from stackledger.client.resources import connection
from tests.client.fixtures import HOSTILE
from tests.harness import Deployment, names, scores


def upload(client, seed, role="stacking", n_rows=30, **options):
    ids = [f"{seed}-{row}" for row in range(n_rows)]
    declared = {"unit": "subject", "scale": "log_density", "models": names(4), "subjects": ids}
    return client.upload(scores(seed, n_rows), role=role, **declared | options)


def declare(client, weights, **options):
    return client.fit(method="fixed", weights=weights, unit="subject", scale="density", **options)


@pytest.mark.parametrize("tags", [{"arm": "a=b", "é": "1"}, ["a", "k=v"], ['{"k": "v"}'], {}, []])
def test_an_upload_a_fit_and_an_evaluation_return_the_tags_they_were_given(client, tags):
    stacking, test = upload(client, 1, tags=tags), upload(client, 2, "test")
    fit = client.fit(stacking, tags=tags)
    assert stacking.tags == fit.tags == client.evaluate(fit, test, tags=tags).tags == tags


def test_downloading_a_sealed_test_set_raises_sealed(client):
    test = upload(client, 2, "test")
    with pytest.raises(public.SealedError):
        client.download(test)


def test_evaluating_on_a_stacking_set_raises_not_a_test_set(client):
    fit = client.fit(stacking := upload(client, 1))
    with pytest.raises(public.NotATestSetError):
        client.evaluate(fit, stacking)


def test_fitting_on_a_test_set_raises_would_spend_with_its_facts(client):
    test = upload(client, 2, "test")
    with pytest.raises(public.WouldSpendTestSetError) as refusal:
        client.fit(test)
    assert (refusal.value.status, refusal.value.facts["test_sets"]) == (409, [test.id])


def test_evaluating_without_a_weighted_model_raises_incompatible(client):
    fit, test = declare(client, {"other": 1}), upload(client, 2, "test")
    with pytest.raises(public.IncompatibleTestSetError):
        client.evaluate(fit, test)


def test_evaluating_a_late_fit_raises_changed_after_look(client):
    stacking, test = upload(client, 1), upload(client, 2, "test")
    assert client.evaluate(client.fit(stacking), test).look == 1
    late = client.fit(stacking, method="equal")
    with pytest.raises(public.ChangedAfterLookError):
        client.evaluate(late, test)


def test_evaluating_after_a_spend_raises_test_set_spent(client):
    fit, test = client.fit(upload(client, 1)), upload(client, 2, "test")
    client.fit(test, spend=test, reason="final refit")
    with pytest.raises(public.TestSetSpentError):
        client.evaluate(fit, test)


def test_withdrawing_a_fitted_matrix_raises_matrix_in_use(client):
    client.fit(stacking := upload(client, 1))
    with pytest.raises(public.MatrixInUseError):
        client.withdraw(stacking, "too late")


def test_every_error_can_be_imported_from_the_client():
    classes = {name for name in vars(errors) if name.endswith("Error")}
    assert classes <= set(vars(public))


def test_an_id_cannot_change_the_route(client):
    with pytest.raises(public.InvalidInputError, match="no id"):
        client.get_fit("../tokens")


def test_lists_fetch_their_pages(client, monkeypatch):
    monkeypatch.setattr(connection, "PAGE_SIZE", 2)
    made = [
        declare(client, {"A": k / 8, "B": 1 - k / 8}, tags={"odd": str(k % 2)}) for k in range(5)
    ]
    newest_first = [fit.id for fit in reversed(made)]
    assert [fit.id for fit in client.fits()] == newest_first
    assert [fit.id for fit in client.fits(limit=3)] == newest_first[:3]
    assert [fit.id for fit in client.fits(tag="odd=0")] == newest_first[::2]


def test_a_lookup_follows_its_alias(client):
    first, second = (client.register("pk", declare(client, {model: 1})) for model in "AB")
    client.set_alias("pk", "champion", first)
    assert client.lookup("pk", "champion") == client.lookup("pk", "champion")
    client.set_alias("pk", "champion", second, expected_version=first)
    assert client.lookup("pk", "champion").weights == {"B": 1}
    with pytest.raises(public.AliasMovedError):
        client.set_alias("pk", "champion", first, expected_version=0)


@pytest.fixture
def mix(client):
    return declare(client, pd.Series({"A": 0.4, "B": 0.6}))


def test_predictions_match_columns_by_name(client, mix):
    frame = pd.DataFrame({"B": [0.3], "A": [0.7]})
    assert client.predict(mix, frame).values == pytest.approx([0.46])


def test_minus_infinity_travels_to_the_service_and_back(client, mix):
    impossible = client.predict(mix, np.full((1, 2), -np.inf), ["A", "B"], scale="log_density")
    assert impossible.values == [-np.inf]


def test_means_and_variances_by_model_give_the_mixtures_variance(client, mix):
    mixture = client.predict(mix, means={"A": [0], "B": [5]}, variances={"A": [1], "B": [1]})
    assert mixture.variance == pytest.approx([7])


def test_arrays_of_draws_are_blended_by_weight(client, mix):
    drawn = client.predict(mix, draws={"A": np.zeros((5, 2)), "B": np.ones((5, 2))}, count=5)
    assert drawn.counts == {"A": 2, "B": 3}


def test_waiting_shows_progress_only_in_a_terminal(client, capsys, monkeypatch):
    fit = client.fit(upload(client, 1))
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    assert client.analyse(fit, "bootstrap", replicates=20).status == "done"
    assert capsys.readouterr().err == ""
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    client.analyse(fit, "drop_model")
    assert "drop_model" in capsys.readouterr().err


def test_a_wait_ends_on_a_timeout_or_a_cancellation(client):
    fit = client.fit(upload(client, 1, n_rows=5000))
    analysis = client.analyse(fit, "bootstrap", replicates=100_000, wait=False)
    with pytest.raises(public.AnalysisUnfinishedError, match=r"queued|running"):
        client.wait(analysis, timeout=0)
    client.cancel(analysis)
    with pytest.raises(public.AnalysisUnfinishedError, match="cancelled"):
        client.wait(analysis)


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """The head of a repository that is the working folder, and has an edit since."""
    monkeypatch.chdir(tmp_path)
    git("init", "-q")
    (tmp_path / "model.py").write_text("first")
    git("add", ".")
    git("commit", "-qm", "Start", "--no-gpg-sign")
    (tmp_path / "model.py").write_text("second")
    return git("rev-parse", "HEAD")


def test_the_git_commit_is_provenance(client, commit):
    recorded = upload(client, 1, provenance={"run": 7}).provenance
    assert recorded == {"git_commit": commit, "git_dirty": True, "run": 7}


def test_a_client_can_keep_the_git_commit_to_itself(client, commit):
    with Client(record_git=False) as discreet:
        assert upload(discreet, 2).provenance == {}


def test_users_text_is_shown_as_text(client):
    named = {"models": [HOSTILE, "b", "c", "d"], "name": f"{HOSTILE}\x1b[2J"}
    stacking, test = upload(client, 1, **named), upload(client, 2, "test", **named)
    fit = client.fit(stacking)
    results = [
        stacking,
        fit,
        client.analyse(fit, "drop_model"),
        client.compare_fits(fit, client.fit(stacking, method="equal")),
        client.evaluate(fit, test),
        client.register("pk", fit),
    ]
    for result in results:
        page, text = result._repr_html_(), str(result)
        assert "&lt;img" in page
        assert "<img" not in page
        assert HOSTILE in text
        assert "\x1b" not in text


def test_tokens_close_the_service_and_admit_by_role_until_revoked(tmp_path, monkeypatch):
    monkeypatch.delenv("STACKLEDGER_PROJECT", raising=False)
    with Deployment("sqlite", tmp_path) as deployment:
        url = deployment.server(run_jobs=False).url
        with Client(url, token="") as local:
            issued = local.create_token("operator", "admin")
            assert issued.token not in repr(issued)
            with pytest.raises(public.UnauthenticatedError):
                local.identity()
        monkeypatch.setenv("STACKLEDGER_TOKEN", issued.token)
        with Client(url) as admin:
            reading = admin.create_token("report", "reader")
            with Client(url, reading.token) as reader:
                with pytest.raises(public.ForbiddenError):
                    upload(reader, 1, n_rows=100_000)
                admin.revoke_token(reading)
                with pytest.raises(public.UnauthenticatedError):
                    reader.identity()
