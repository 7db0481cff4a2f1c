"""Uploaded matrices: validation, storage, and the units that two of them share."""
