"""What an erased matrix leaves behind so that its units are still recognised.

For at most six models: each cell minus its row's largest, as float32. Levels, outcomes, row
weights and all other models are gone.
"""

import numpy as np

from stackledger.matrices.codec import Layout, decode_columns, encode_columns
from stackledger.matrices.content import Content
from stackledger.matrices.overlap.sheet import FLOOR, Sheet, anchors_of, points_of
from stackledger.storage.blobs import Blob


def encode_trace(content: Content) -> Blob:
    sheet = Sheet.of(content)
    block = sheet.block(anchors_of(content.models))
    points = points_of(block, centred=True)
    points[points <= FLOOR] = -np.inf
    return encode_columns([*points.T, sheet.slack(block)], "<f4")


def decode_trace(data: memoryview, layout: Layout) -> Sheet:
    *columns, slack = decode_columns(data, layout.n_rows, "<f4").T
    return Sheet(
        dict(zip(anchors_of(layout.models), columns, strict=True)),
        "prediction" if layout.scale == "prediction" else "log_density",
        has_levels=False,
        known_slack=slack,
    )
