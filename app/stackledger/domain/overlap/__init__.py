"""Finding the units that two matrices share.

search            holds one matrix against the others, and says which evidence counts
by_id             equal ids, and what cohorts make of them
by_row_number     where there are no ids to compare
  agreement       whether paired rows are the same units, scored again
by_value          which columns to compare, and the whole-matrix cases
  screen          a quick "no" for the usual pair, which shares nothing
  changed_columns leaves out a model that was rescored under its old name
  alignment       pairs up renamed columns
  rows            links equal rows, as they stand and centred
  crowding        a quick "no" for large pairs in which some rows coincide by chance
  evidence        decides whether equal rows are beyond chance
  repeats         the same, where a matrix repeats rows of its own
  sequences       equal rows, or outcomes, in the same order
undecided         precise rows that are equal, but not beyond chance
"""
