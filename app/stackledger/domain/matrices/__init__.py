"""A matrix: reading a request into one, checking it, and keeping it as blobs."""
