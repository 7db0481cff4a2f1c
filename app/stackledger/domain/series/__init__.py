"""Issuing the rounds of a series, taking in its outcomes, and scoring it."""
