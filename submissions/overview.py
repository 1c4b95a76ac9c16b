"""A submission in brief, for its team's dashboard and email, from its report alone."""

from dataclasses import dataclass

from submissions.descriptions import ModelUse
from submissions.models import Run
from submissions.reports import RunReport, SubmissionReport


@dataclass(frozen=True)
class Overview:
    report: SubmissionReport
    runs: list[RunReport]  # With a result or a note: the hidden ones, or else the dev ones.
    usage: ModelUse | None
    is_rounded: bool


def overview_of(report: SubmissionReport) -> Overview:
    told = [run for run in report.runs if run.result or run.note]
    hidden = [run for run in told if run.kind == Run.Kind.HIDDEN]
    uses = [run.usage for run in report.runs if run.usage]
    sums = {name: sum(getattr(use, name) for use in uses) for name in ModelUse.model_fields}
    return Overview(
        report=report,
        runs=hidden or told,
        usage=ModelUse(**sums) if uses else None,
        is_rounded=any(run.rounded for run in report.runs if run.usage),
    )
