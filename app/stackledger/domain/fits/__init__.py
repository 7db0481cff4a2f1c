"""Fits: making them under the guard, reading them back, and using their weights."""
