"""The whole job on real pharmacokinetic scores, over HTTP: `python examples/demo.py [FOLDER]`."""

import os
import shlex
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

from local_service import local_service

from stackledger.client import Client, RefusedError

HERE = Path(__file__).resolve().parent
SCORES = HERE / "data" / "remifentanil"
DECLARATION = {
    "unit": "subject",
    "scale": "log_density",
    "scheme": "holdout",
    "cohort": "remifentanil",
    "outcome": "concentration in ng/mL",
}


def step(title: str) -> None:
    print(f"\n== {title}\n", flush=True)


def show_refusal(request: Callable[[], object]) -> None:
    try:
        request()
    except RefusedError as refusal:
        print(textwrap.fill(f"Refused ({refusal.status} {refusal.code}): {refusal.detail}", 100))
    else:
        sys.exit("The service should have refused this.")


def stack_and_evaluate(client: Client) -> None:
    step("1. Upload the held-out scores of six population PK models")
    stacking, test = (
        client.upload(SCORES / f"{role}.csv", role=role, name=f"remifentanil {role}", **DECLARATION)
        for role in ("stacking", "test")
    )
    print(f"stacking set  {stacking.id}  {stacking.n_rows} subjects")
    print(f"test set      {test.id}  {test.n_rows} other subjects, {test.state}")

    step("2. Fit stacking weights")
    fit = client.fit(stacking, name="remifentanil stack")
    print(fit)

    step("3. Would other subjects give other weights? Bootstrap them")
    print(client.analyse(fit, "bootstrap", replicates=1000))

    step("4. Evaluate on the untouched test set")
    print(client.evaluate(fit, test, name="primary result"))

    step("5. Register the weights")
    version = client.register("remifentanil", fit, description="Predicts a new subject's profile")
    client.set_alias("remifentanil", "champion", version, reason="Evaluated on untouched subjects")
    champion = client.lookup("remifentanil", "champion")
    print(f"remifentanil/champion is version {champion.version}: {champion.fit_id}")

    step("6. Try to derive weights from the test set")
    show_refusal(lambda: client.fit(test))

    step("7. Derive them on the record, then try to evaluate them on the same subjects")
    refit = client.fit(test, spend=test, reason="Show the guard", name="fitted on the test set")
    print(f"{refit.id} is stored, and the test set is {client.get_matrix(test).state}.\n")
    show_refusal(lambda: client.evaluate(refit, test))

    step("8. Verify the ledger, which holds all of this, refusals included")
    print(client.verify_ledger())


def main(data_dir: Path) -> None:
    print(f"Starting the service, with its data in {os.path.relpath(data_dir)} ...", flush=True)
    with local_service(data_dir) as url, Client(url, token="") as client:
        # A spent test set stays spent, so each run has a project of its own.
        project = f"demo-{len(list(client.projects()))}"
        client.project = client.create_project(project, "Six PK models of remifentanil").name
        stack_and_evaluate(client)

    step("The service has stopped. To see these results in the dashboard")
    command = Path(sys.executable).with_name("stackledger")
    program = os.path.relpath(command) if command.exists() else "stackledger"
    print("  run ", shlex.join([program, "serve", "--data-dir", os.path.relpath(data_dir)]))
    print(f"  open http://127.0.0.1:8000/?project={project}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else HERE.parent / "demo-data")
