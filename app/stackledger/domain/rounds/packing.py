"""Named arrays as one blob: JSON that describes them, and then their bytes, aligned."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from stackledger.errors import DamagedBlobError
from stackledger.storage.blobs import Blob, Blobs

Arrays = Mapping[str, NDArray[Any]]

_WORD = 8


def pack(arrays: Arrays) -> Blob:
    stored = {n: np.ascontiguousarray(a, a.dtype.newbyteorder("<")) for n, a in arrays.items()}
    header = orjson.dumps([[name, a.dtype.str, a.shape] for name, a in stored.items()])
    chunks = [
        len(header).to_bytes(_WORD, "little"),
        header,
        *(a.tobytes() for a in stored.values()),
    ]
    return Blob.of(*(part for chunk in chunks for part in (chunk, bytes(-len(chunk) % _WORD))))


def unpack(blobs: Blobs, project: str, digest: str) -> Arrays:
    try:
        data = blobs.get(project, digest)
    except DamagedBlobError:
        raise DamagedBlobError(
            f"Blob {digest} of this series is missing or no longer matches its digest. Copy it "
            "back from a backup.",
            blob=digest,
        ) from None
    end = _WORD + int.from_bytes(data[:_WORD], "little")
    arrays = {}
    for name, dtype, shape in orjson.loads(data[_WORD:end]):
        start = end + -end % _WORD
        arrays[name] = np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
        end = start + arrays[name].nbytes
    return arrays


def json_array(value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(orjson.dumps(value), np.uint8)


def from_json_array(array: NDArray[np.uint8]) -> Any:
    return orjson.loads(array.tobytes())
