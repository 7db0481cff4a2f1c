"""Matrices from other libraries' objects. Each module needs the optional extra of its name."""
