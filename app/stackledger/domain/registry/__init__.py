"""The team's named weights: immutable versions, and aliases that keep their history."""
