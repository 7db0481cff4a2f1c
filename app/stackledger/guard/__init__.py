"""The untouched-test-set guard. The rules are in `rules.py`, and explained in docs/guard.md."""
