from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from stackledger.domain.audit.backup import back_up, restore
from stackledger.settings import Settings
from stackledger.storage import Store
from tests.harness import ok, refused
from tests.series.cases import Rolling, forecasts


def test_repeats_corrections_and_spellings(api):
    series = Rolling(api, "Flu")
    ok(api.post("/v1/series", **api.scoped(name="flu", scale="prediction", loss="squared")), 200)
    other = api.scoped(name="flu", scale="prediction", method="boa")
    refused(api.post("/v1/series", **other), 409, "series-exists")

    day = {"target": "2026-01-12", "subjects": ["01", "US"]}
    first = series.round("2026-01-05", [[1, 3], [5, 9]], **day)
    respelled = {"target": "2026/1/12", "subjects": ["us", 1.0], "models": ["m1", "m0"]}
    again = ok(series.try_round("2026-01-05T00:00Z", [[9, 5], [3, 1 + 1e-13]], **respelled), 200)
    assert (again["fit_id"], again["values"], first["values"]) == (first["fit_id"], [7, 2], [2, 7])

    second = ok(series.try_round("2026-01-05", [[1, 3], [5, None]], **day), 201)
    assert (second["replaces"], second["values"]) == (first["fit_id"], [2, 5])
    assert "replaced" in api.standing({"id": first["fit_id"]})["summary"]

    rows = {"target": "2026-01-12 00:00", "subjects": [1, "Guam"]}
    release = ok(series.try_outcomes("2026-01-13", [4, 0], **rows), 201)
    assert (release["n_unmatched"], release["unmatched"]) == (1, ["Guam at 2026-01-12"])
    assert ok(series.try_outcomes("2026-01-13", [4, 0], **rows), 200)["seq"] == release["seq"]
    refused(series.try_outcomes("2026-01-13", [5, 0], **rows), 409, "outcome-conflict")
    refused(series.try_round("2026-01-05", [[4, 4], [5, 9]], **day), 409, "round-closed")
    ok(series.try_round("2026-01-05", [[1, 3], [5, None]], **day), 200)

    assert (
        series.round("2026-01-06", [[1, 2]], **rows | {"subjects": ["guam"]})["status"]
        == "replayed"
    )
    scores = series.get()
    assert (scores["basis"], scores["mean_score"]) == ("prospective", 4)
    assert scores["replayed"]["mean_score"] == 1.5**2
    assert series.get("/rounds/2026-01-05")["fit_id"] == second["fit_id"]
    assert api.verification()["valid"]


@pytest.mark.parametrize("method", ["adaptive", "median"])
def test_scores_of_quantiles_from_models_that_come_and_go(api, method):
    levels, (centres, y) = np.array([0.1, 0.5, 0.9]), forecasts(0, 4)
    values = centres[..., None] + [-1, 0, 1]
    values[:2, :, 0] = values[3, 0, 1] = np.nan
    series = Rolling(api, scale="quantiles", levels=levels, method=method)
    issued = series.play(values, y)

    def wis(quantiles):
        errors = y[..., None] - quantiles
        return 2 * np.maximum(levels * errors, (levels - 1) * errors).mean(axis=-1)

    own, scores = wis(np.array([each["values"] for each in issued])), series.get()
    assert [each["mean_score"] for each in scores["rounds"]] == pytest.approx(own.mean(axis=1))
    rivals = {"mean": np.nanmean(values, axis=2), "median": np.nanmedian(values, axis=2)}
    rivals |= {f"m{column}": values[:, :, column] for column in range(3)}
    found = {c["model"] or c["kind"]: c["difference"] for c in scores["prospective"]["comparisons"]}
    assert found == pytest.approx({name: np.nanmean(own - wis(q)) for name, q in rivals.items()})

    # Four rounds are too few for anything but the plain error by round.
    by_round = (own - wis(rivals["mean"])).mean(axis=1)
    error = scores["prospective"]["comparisons"][0]["standard_error"]
    assert error == pytest.approx(by_round.std(ddof=1) / 2)

    path, last = f"/v1/fits/{issued[-1]['fit_id']}", values[3, 1:]
    predicted = ok(api.post(f"{path}/predictions", models=["m0", "m1", "m2"], values=last))
    assert predicted["values"] == pytest.approx(np.array(issued[-1]["values"][1:]))
    assert ok(api.post(f"{path}/verify"))["reproduced"]
    assert series.name in api.get(path.removeprefix("/v1")).text


def test_classes_as_lists_or_one_number(api):
    series = Rolling(api, scale="probabilities", classes=["dry", "wet"])
    assert series.round(0, [[0.9, 0.5], [0.0, None]])["values"] == pytest.approx([0.7, 0])
    refused(series.try_outcomes(0, ["damp", "dry"]), 422)
    series.outcomes(0, ["Wet", "dry"])
    assert series.get()["mean_score"] == pytest.approx(-np.log(0.7) / 2)
    second = series.round(1, [[[0, 1], [1, 0]]])
    assert second["values"][0][1] == pytest.approx(second["weights"]["m0"])
    assert second["weights"]["m0"] > 0.5
    assert series.get("/outcomes")["y"] == ["wet", "dry"]


def test_a_rounds_fit_is_an_ordinary_fit(api):
    series = Rolling(api)
    values, y = forecasts(1, 2)
    last = series.play(values, y)[-1]
    fit = ok(api.get(f"/v1/fits/{last['fit_id']}"))
    assert (fit["weights"], fit["declared"]) == (last["weights"], False)
    standing = api.register("weekly", fit)["standing"]
    assert (standing["status"], standing["spent_test_sets"]) == ("series_round", [])
    assert standing["mean_score"] == pytest.approx(np.mean((last["values"] - y[1]) ** 2))
    assert "2 prospective rounds" in standing["summary"]
    entries = ok(api.get(f"/v1/fits/{fit['id']}/export"))["ledger"]
    (entry,) = (each for each in entries if each["action"] == "series.round_recorded")
    assert entry["details"]["weights"] == fit["weights"]
    for page in ("/", "/ledger", "/fits", "/registry/weekly", f"/fits/{fit['id']}/evaluate"):
        assert api.get(page, **api.scoped()).status_code == 200
    refused(api.post(f"/v1/fits/{fit['id']}/analyses", kind="bootstrap"), 422)


def test_callers_that_race_get_one_round(api):
    series = Rolling(api)
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: series.try_round(1, [[1, 2]]), range(4)))
        rivals = list(threads.map(lambda y: series.try_outcomes(1, [y]), range(4)))
    assert sorted(answer.status_code for answer in answers) == [200, 200, 200, 201]
    assert sorted(answer.status_code for answer in rivals) == [201, 409, 409, 409]


def test_bad_input_names_its_cause(api):
    series = Rolling(api, scale="quantiles", levels=[0.25, 0.75])
    cell = [1, 2]
    series.round(1, [[cell]])
    for cause, values, fields in [
        ("cross", [[[2, 1]]], {}),
        ("2 levels", [[1]], {}),
        ("lacks some", [[[1, None]]], {}),
        ("no model", [[cell], [None]], {}),
        ("both for", [[cell], [cell]], {"subjects": [7, "07"]}),
        ("all as numbers", [[cell]], {"target": "2026-01-05"}),
        ("finite", [[[1, "Infinity"]]], {}),
    ]:
        assert cause in refused(series.try_round(2, values, **fields), 422)["detail"]
    assert "all numbers" in refused(series.try_outcomes("2026-01-05", [1]), 422)["detail"]
    refused(series.try_round(2, [[cell] * 301]), 413)
    for settings in ({"levels": [0.5]}, {"half_life": 3}, {"loss": "wis"}):
        refused(api.post("/v1/series", name="bad", scale="prediction", **settings), 422)


def test_blobs_are_backed_up_and_verified(service, deployment, tmp_path):
    Rolling(service, "load").play(*forecasts(2, 1))
    manifest = back_up(service.http.app.state.store, tmp_path / "backup")
    target = Store(Settings(data_dir=tmp_path / "restored"))
    restore(target, tmp_path / "backup")
    target.close()
    assert len(manifest.blobs) == 4
    for path in deployment.data_dir.glob("blobs/*/*"):
        path.unlink()
        assert "lacks an intact blob" in service.verification()["faults"][0]["message"]
        path.write_bytes(next(tmp_path.glob(f"restored/blobs/*/{path.name}")).read_bytes())
    assert service.verification()["valid"]
