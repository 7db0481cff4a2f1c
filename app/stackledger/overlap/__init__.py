"""Finding the units that two matrices share, by id and by value.

by_id             equal ids within a cohort
by_value          which columns to compare, and the whole-matrix cases
  screen          a quick "no" for the usual pair, which shares nothing
  changed_columns leaves out a model that was rescored under its old name
  alignment       pairs up renamed columns
  rows            links equal rows, as they stand and centred
  crowding        a quick "no" for large pairs in which some rows coincide by chance
  evidence        decides whether equal rows are beyond chance
  repeats         the same, where a matrix repeats rows of its own
  sequences       equal rows, or outcomes, in the same order
"""
