"""A binary file's bytes, without a copy of a large one in memory."""

import io
import mmap
from typing import BinaryIO

_SMALLEST_MAPPED = 1 << 20


class MappedFile:
    def __init__(self, file: BinaryIO) -> None:
        large = file.seek(0, io.SEEK_END) > _SMALLEST_MAPPED
        file.seek(0)
        self.data: mmap.mmap | bytes
        if large and not isinstance(file, io.BytesIO):
            file.flush()
            self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        else:
            self.data = file.read()

    def release_pages(self) -> None:
        """Pages that were read count as the process's memory until they are given back."""
        if isinstance(self.data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.data.madvise(mmap.MADV_DONTNEED)
