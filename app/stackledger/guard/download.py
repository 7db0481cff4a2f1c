"""Handing out a matrix's values, which is a look at its units."""

from stackledger.access import Caller
from stackledger.guard.history import Histories
from stackledger.guard.rechecking import require_rechecked
from stackledger.guard.spending import require_unsealed
from stackledger.ledger.chain import Action, open_book
from stackledger.matrices.content import Content
from stackledger.matrices.records import amend_matrix, find_matrix, read_matrix_row
from stackledger.storage import Store


def download_values(store: Store, caller: Caller, matrix_id: str) -> Content:
    with store.database.snapshot() as connection:
        matrix = find_matrix(connection, caller, matrix_id)
        matrix.require_usable()
        require_unsealed(Histories(store, connection), matrix.id)
    require_rechecked(store, matrix.project)
    with store.room_for(matrix.n_bytes):
        content = matrix.load(store)
    with open_book(store, matrix.project, caller.name) as book:
        matrix = read_matrix_row(book.connection, matrix.id)
        matrix.require_usable()
        require_unsealed(Histories(store, book.connection), matrix.id)
        if matrix.download_seq is None:
            amend_matrix(book.connection, matrix.id, download_seq=book.next_seq)
        book.append(Action.MATRIX_DOWNLOADED, matrix.id, sha256=matrix.declared.sha256)
    return content
