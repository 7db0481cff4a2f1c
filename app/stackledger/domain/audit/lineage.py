"""Where a fit came from and what became of it."""

from sqlalchemy import select

from stackledger.domain.access import Caller
from stackledger.domain.analyses.stored_analyses import analyses_of
from stackledger.domain.evaluations.stored_evaluations import evaluations_by_fit
from stackledger.domain.fits.stored_fits import find_fit, fit_of
from stackledger.domain.guard.history import Histories
from stackledger.domain.guard.queries import spent_test_sets
from stackledger.domain.guard.views import matrix_view
from stackledger.domain.ledger.chain import read_head
from stackledger.domain.ledger.entries import find_entries
from stackledger.domain.registry.entries import current_aliases
from stackledger.domain.registry.standing import standing_of
from stackledger.schemas.audit import FitExport, Lineage, Registration
from stackledger.schemas.fits import FitSummary
from stackledger.storage import Store
from stackledger.storage.encoding import now, to_datetime
from stackledger.storage.schema import fits, registry_versions


def get_lineage(store: Store, caller: Caller, fit_id: str) -> Lineage:
    with store.database.snapshot() as connection:
        return _lineage(Histories(store, connection), find_fit(connection, caller, fit_id))


def export_fit(store: Store, caller: Caller, fit_id: str) -> FitExport:
    """One moment's complete record of a fit, which needs no service to be read."""
    with store.database.snapshot() as connection:
        fit = fit_of(caller.find(connection, fits, "fit", fit_id))
        lineage = _lineage(Histories(store, connection), fit)
        ids = [record.id for record in (fit, *lineage.test_sets, *lineage.evaluations)]
        entries = find_entries(connection, fit.project, concerns=[*ids, fit.matrix_id or fit.id])
        versions = {(place.name, place.version) for place in lineage.registry}
        entries += [
            entry
            for entry in find_entries(
                connection, fit.project, concerns={name for name, _ in versions}
            )
            if (entry.concerns, entry.details.get("version")) in versions
            or (entry.concerns, entry.details.get("previous_version")) in versions
        ]
        return FitExport(
            **dict(lineage),
            exported_at=to_datetime(now()),
            fit=fit,
            ledger=sorted(entries, key=lambda entry: entry.seq),
            ledger_head=read_head(connection, fit.project),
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
    return Lineage(
        fit_id=fit.id,
        matrix=matrix_view(histories[fit.matrix_id]) if fit.matrix_id else None,
        standing=standing_of(histories, evaluations, spent),
        test_sets=[matrix_view(histories[matrix_id]) for matrix_id in test_sets],
        evaluations=evaluations,
        analyses=analyses_of(connection, fit.id),
        registry=[
            Registration(
                name=row.name,
                version=row.version,
                aliases=[alias for alias, at in aliases[row.name].items() if at == row.version],
            )
            for row in versions
        ],
    )
