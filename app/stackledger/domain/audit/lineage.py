"""Where a fit came from and what became of it."""

from sqlalchemy import select

from stackledger.domain.access import Caller
from stackledger.domain.analyses.stored_analyses import analyses_of
from stackledger.domain.evaluations.stored_evaluations import evaluations_by_fit
from stackledger.domain.fits.stored_fits import find_fit, fit_of
from stackledger.domain.guard.history import Histories
from stackledger.domain.guard.queries import spent_test_sets
from stackledger.domain.guard.views import matrix_view
from stackledger.domain.ledger.chain import Action, read_head
from stackledger.domain.ledger.entries import gather_entries
from stackledger.domain.registry.entries import current_aliases
from stackledger.domain.registry.standing import standing_of
from stackledger.schemas.audit import FitExport, Lineage, Registration
from stackledger.schemas.fits import FitSummary
from stackledger.schemas.ledger import Entry
from stackledger.storage import Store
from stackledger.storage.encoding import now, to_datetime
from stackledger.storage.schema import fits, registry_versions

_REFUSED = (Action.EVALUATION_REFUSED, Action.CHALLENGE_REFUSED)


def get_lineage(store: Store, caller: Caller, fit_id: str) -> Lineage:
    with store.database.snapshot() as connection:
        return _lineage(Histories(store, connection), find_fit(connection, caller, fit_id))


def export_fit(store: Store, caller: Caller, fit_id: str) -> FitExport:
    """One moment's complete record of a fit, which needs no service to be read."""
    with store.database.snapshot() as connection:
        fit = fit_of(caller.find(connection, fits, "fit", fit_id))
        lineage = _lineage(Histories(store, connection), fit)
        ids = [record.id for record in (fit, *lineage.test_sets, *lineage.evaluations)]
        ids += [fit.matrix_id or fit.id, *(place.name for place in lineage.registry)]
        entries, unreadable = gather_entries(connection, fit.project, concerns=ids, naming=[fit.id])
        versions = {(place.name, place.version) for place in lineage.registry}
        unreadable += [record for record in lineage.unreadable if record not in unreadable]
        return FitExport(
            **dict(lineage) | {"unreadable": unreadable},
            exported_at=to_datetime(now()),
            fit=fit,
            ledger=[entry for entry in entries if _bears_on(entry, versions)],
            ledger_head=read_head(connection, fit.project),
        )


def _bears_on(entry: Entry, versions: set[tuple[str, int]]) -> bool:
    """A registry entry's other versions are not the fit's business."""
    return not entry.action.startswith("registry.") or any(
        (entry.concerns, entry.details.get(field)) in versions
        for field in ("version", "previous_version")
    )


def _lineage(histories: Histories, fit: FitSummary) -> Lineage:
    connection = histories.connection
    evaluations = evaluations_by_fit(histories, [fit.id])[fit.id]
    spent = spent_test_sets(connection, [fit.matrix_id])[fit.matrix_id]
    test_sets = dict.fromkeys([*(i for each in evaluations for i in each.matrix_ids), *spent])
    histories.load([*test_sets, *filter(None, [fit.matrix_id])])
    versions = connection.execute(
        select(registry_versions).where(registry_versions.c.fit_id == fit.id)
    ).all()
    aliases = current_aliases(connection, fit.project, [row.name for row in versions])
    analyses, unreadable_analyses = analyses_of(connection, fit.id)
    refusals, unreadable_refusals = gather_entries(
        connection, fit.project, concerns=[], naming=[fit.id], actions=_REFUSED
    )
    return Lineage(
        fit_id=fit.id,
        matrix=matrix_view(histories[fit.matrix_id]) if fit.matrix_id else None,
        standing=standing_of(histories, evaluations, spent, fit if fit.series else None),
        test_sets=[matrix_view(histories[matrix_id]) for matrix_id in test_sets],
        evaluations=evaluations,
        refusals=refusals,
        analyses=analyses,
        registry=[
            Registration(
                name=row.name,
                version=row.version,
                aliases=[alias for alias, at in aliases[row.name].items() if at == row.version],
            )
            for row in versions
        ],
        unreadable=[*unreadable_analyses, *unreadable_refusals],
    )
