"""Analyses of a fit, run as durable background jobs."""
