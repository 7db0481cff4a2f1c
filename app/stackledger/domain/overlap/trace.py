"""What an erased matrix leaves behind so that its units are still recognised.

For a few models: each cell minus its row's largest, as float32. Levels, outcomes, row weights and
all other models are gone. The blob holds the length of a JSON list of those models, that list, and
their columns.
"""

import struct
from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np
import orjson

from stackledger.domain.matrices.codec import decode_columns, encode_columns
from stackledger.domain.overlap.signature import FLOOR, Signature, anchors_of, points_of
from stackledger.stacking import Dataset
from stackledger.stacking.cell_types import CELL_TYPES
from stackledger.storage.blobs import Blob

_MODELS_PER_FIT = 3
_LENGTH = struct.Struct("<Q")


def encode_trace(content: Dataset, fitted: Iterable[Mapping[str, float]]) -> Blob:
    """`fitted` has the weights of each fit. Any test set of a fit must hold its heaviest models."""
    kept = set(anchors_of(content.models))
    for weights in fitted:
        heaviest = sorted(weights, key=lambda model: -abs(weights[model]))
        kept.update(islice(heaviest, _MODELS_PER_FIT))
    names = sorted(kept)
    signature = Signature.of(content)
    block = signature.block(names)
    points = points_of(block, centred=True)
    points[points <= FLOOR] = -np.inf
    heading = orjson.dumps(names)
    columns = encode_columns([*points.T, signature.slack(block)], "<f4")
    return Blob.of(_LENGTH.pack(len(heading)), heading, *columns.chunks)


def decode_trace(data: memoryview, n_rows: int, scale: str) -> Signature:
    end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
    *columns, slack = decode_columns(data[end:], n_rows, "<f4").T
    return Signature(
        dict(zip(orjson.loads(data[_LENGTH.size : end]), columns, strict=True)),
        CELL_TYPES[CELL_TYPES[scale].working_scale],
        has_levels=False,
        known_slack=slack,
    )
