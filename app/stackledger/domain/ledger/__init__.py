"""The append-only, hash-chained record of each project."""
