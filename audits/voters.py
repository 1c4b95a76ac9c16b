"""Whose answers count as evidence about a label."""

from audits.models import Decision, Flag
from benchmarks.models import Split
from benchmarks.tracks import ATTRIBUTION
from submissions.models import Run


def voting_runs(split: Split) -> dict[str, int]:
    """Team → its newest run. A team's methods are not independent, and a suspect's is no vote."""
    if split.track != ATTRIBUTION.name:
        return {}
    suspect = Flag.objects.filter(run__isnull=False).exclude(
        decision__action=Decision.Action.DISMISS
    )
    runs = Run.objects.filter(
        version__split=split, state=Run.State.FINISHED, kind__in=[Run.Kind.DEV, Run.Kind.HIDDEN]
    ).exclude(submission__in=suspect.values("run__submission"))
    return dict(runs.order_by("pk").values_list("submission__method__team__name", "pk"))
