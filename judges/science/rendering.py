"""A calibration report as HTML."""

from collections.abc import Mapping

from benchmarks.viewing.files import single_file, templates
from judges.science.reports import Report


def render_report(report: Report, texts: Mapping[str, str] | None = None) -> str:
    """A safe fragment. `texts` are items' own words, for readers who may see them."""
    return (
        templates("judges.science")
        .get_template("report.html")
        .render(report=report, texts=texts or {})
    )


def render_file(report: Report) -> str:
    return single_file(report.title, render_report(report))
