"""Filtered pages, first and last, among 100,000 fits against 1,000."""

from functools import partial

from benchmarks.population import add_fits
from benchmarks.service import running
from benchmarks.timing import best_seconds, report_limit
from tests.harness import Server, ok

LIMIT = 20
FILTERS = (
    {},
    {"project": "default"},
    {"method": "fixed"},
    {"method": "stacking"},
    {"unit": "subject", "actor": "local"},
    {"model": "model3"},
    {"tag": "study7"},
    {"tag": "team1", "model": ["model3", "model4"]},
    {"text": "nightly"},
    {"text": "run 999"},
    {"since": "2020-01-01", "until": "2100-01-01"},
    {"tag": ["team0", "study1"]},  # Each is common, and no fit has both.
)


def page_seconds(server: Server, ids: list[str]) -> list[float]:
    oldest = ok(server.get(f"/v1/fits/{ids[300]}"))["created_at"]
    near_the_end = ok(server.get("/v1/fits", until=oldest, limit=1))["next_cursor"]
    return [
        best_seconds(partial(server.get, "/v1/fits", limit=LIMIT, **query, **cursor), repeats=30)
        for query in FILTERS
        for cursor in ({}, {"cursor": near_the_end})
    ]


def main() -> None:
    with running() as (small_site, small), running() as (large_site, large):
        few, many = add_fits(small_site, small, 1000), add_fits(large_site, large, 100_000)
        times = zip(page_seconds(small, few), page_seconds(large, many), strict=True)
    labels = (f"{query}, {page}" for query in FILTERS for page in ("first", "last"))
    for label, (among_few, among_many) in zip(labels, times, strict=True):
        report_limit(f"{label}: {among_many * 1e3:.1f} ms", among_many / among_few, 2, "x")


if __name__ == "__main__":
    main()
