"""A pipeline's mixed writes, with a record of everything that the service acknowledged."""

from tests.harness import ok, scores


def run_pipeline(api, seed, acknowledged, n_rows=40):
    """Appends (path, fields) for each answer: what a later read of that path must still show."""

    def keep(path, record, *fields):
        acknowledged.append((path, {field: record[field] for field in fields}))
        return record

    def upload(role, values):
        matrix = api.upload(values, role)
        return keep(f"/v1/matrices/{matrix['id']}", matrix, "sha256", "seq")

    values = scores(seed, 2 * n_rows)
    stacking, test = upload("stacking", values[:n_rows]), upload("test", values[n_rows:])
    fit = api.fit(stacking)
    keep(f"/v1/fits/{fit['id']}", fit, "weights", "seq")
    evaluation = api.evaluate(fit, test)
    keep(f"/v1/evaluations/{evaluation['id']}", evaluation, "score", "seq")
    version = api.register("pk", fit)
    keep(f"/v1/registry/pk/{version['version']}?project={api.project}", version, "fit_id")
    ok(api.try_alias("pk", "champion", version=version["version"]))
    ok(api.try_spend(test, test))
    keep(f"/v1/matrices/{test['id']}", {"state": "spent"}, "state")
    return fit


def assert_kept(api, acknowledged):
    for path, fields in acknowledged:
        stored = ok(api.send("GET", path))
        assert {field: stored[field] for field in fields} == fields
