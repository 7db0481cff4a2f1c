"""Finding the units that two matrices share, by id and by value.

by_id       equal ids within a cohort
by_value    which columns to compare, and the whole-matrix cases
  screen    a quick "no" for the usual pair, which shares nothing
  alignment pairs up renamed columns
  crowding  a quick "no" for large pairs in which some rows coincide by chance
  evidence  decides whether equal rows are beyond chance
  sequences equal rows, or outcomes, in the same order
"""
