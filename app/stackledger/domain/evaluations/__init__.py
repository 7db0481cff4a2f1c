"""Evaluations: the guarded look at a test set."""
