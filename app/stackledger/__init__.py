"""Model stacking as a team service."""
