"""Applying stored weights to new predictions."""
