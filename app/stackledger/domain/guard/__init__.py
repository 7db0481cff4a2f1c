"""The guard of the test sets, which docs/guard.md explains.

history        what has happened to each unit; `looks` counts and judges evaluations by it
admission      which rows a fit may be scored on; `plausibility` and `budgets` are asked after it
spending       what a fit or a download may touch
refusals       what the rules say when they stop someone
corrections        statements that put a mistake right; `superseding` and `rechecking` are two more
views          matrices as callers see them

Ask the rules under the project's lock, before anything is recorded.
"""
