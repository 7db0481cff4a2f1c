"""Handing out a matrix's values, which is a look at its units."""

from stackledger.domain.access import Caller
from stackledger.domain.guard.history import Histories
from stackledger.domain.guard.rechecking import require_rechecked
from stackledger.domain.guard.spending import require_unsealed
from stackledger.domain.ledger.chain import Action, lock_chain
from stackledger.domain.matrices.stored_matrix import amend_matrix, find_matrix, read_matrix_row
from stackledger.stacking import Dataset
from stackledger.storage import Store


def download_values(store: Store, caller: Caller, matrix_id: str) -> Dataset:
    with store.database.snapshot() as connection:
        matrix = find_matrix(connection, caller, matrix_id)
        matrix.require_usable()
        require_unsealed(Histories(store, connection), matrix.id)
    require_rechecked(store, matrix.project)
    with store.heavy_slot(matrix.n_bytes):
        content = matrix.load(store)
    with lock_chain(store, matrix.project, caller.name) as chain:
        matrix = read_matrix_row(chain.connection, matrix.id)
        matrix.require_usable()
        require_unsealed(Histories(store, chain.connection), matrix.id)
        if matrix.download_seq is None:
            amend_matrix(chain.connection, matrix.id, download_seq=chain.next_seq)
        chain.append(Action.MATRIX_DOWNLOADED, matrix.id, sha256=matrix.declared.sha256)
    return content
