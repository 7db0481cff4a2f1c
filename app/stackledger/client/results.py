"""The service's answers, as its own schemas with a readable form for terminals and notebooks."""

from typing import Any

from stackledger.schemas import (
    analyses,
    comparisons,
    evaluations,
    fits,
    ledger,
    matrices,
    registry,
    series,
)


class Readable:
    # Imported on use: most scripts never display a result, and rich is slow to load.
    def __str__(self) -> str:
        from stackledger.client.display.summaries import summarise
        from stackledger.client.display.text import as_text

        return as_text(summarise(self))

    def _repr_html_(self) -> str:
        from stackledger.client.display.html import as_html
        from stackledger.client.display.summaries import summarise

        return as_html(summarise(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


class Matrix(Readable, matrices.Matrix): ...


class MatrixPreview(Readable, matrices.MatrixPreview): ...


class FitSummary(Readable, fits.FitSummary): ...


class Fit(FitSummary, fits.Fit): ...


class FitComparison(Readable, comparisons.FitComparison): ...


class Reproduction(Readable, fits.Reproduction): ...


class Evaluation(Readable, evaluations.Evaluation): ...


class Challenge(Readable, evaluations.Challenge): ...


class Analysis(Readable, analyses.Analysis): ...


class Version(Readable, registry.Version): ...


class Verification(Readable, ledger.Verification): ...


class SeriesSettings(Readable, series.SeriesSettings): ...


class Series(Readable, series.Series): ...


class Round(Readable, series.Round): ...


class Release(Readable, series.Release): ...
