"""What a submission's runs are likely to cost, from what its dev check did."""

from django.db.models import Sum
from django.db.models.functions import Length

from benchmarks.models import TraceInput
from submissions.models import Prediction, Run, Submission
from submissions.runs.disclosure import rounded_amount


def estimate_runs(submission: Submission) -> None:
    """In proportion to the length of the traces, at the rate of each split's own check."""
    checked = Prediction.objects.filter(run__submission=submission, run__kind=Run.Kind.CHECK)
    for run in submission.runs.filter(state=Run.State.BLOCKED).select_related("version__split"):
        split = run.version.split
        sample = checked.filter(run__version__split=split.dev_twin_id or split.pk)
        sums = (sample if sample.exists() else checked).aggregate(
            cost=Sum("cost"), length=Sum(Length("input__body"))
        )
        inputs = TraceInput.objects.filter(pk__in=[key for key, _ in run.plan])  # Probes too.
        length = inputs.aggregate(length=Sum(Length("body")))["length"]
        # Rounded, as it would otherwise tell the hidden traces' exact length.
        estimate = rounded_amount(sums["cost"] * length // sums["length"])
        Run.objects.filter(pk=run.pk).update(estimate=estimate)
