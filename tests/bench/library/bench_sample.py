"""What methods with no model get on the played sample. None may find most of its labels."""

from statistics import fmean

from benchmarks.formats.loading import load_traces
from benchmarks.shortcuts import probe_shortcuts
from benchmarks.stats.intervals import wilson
from experiments.suite.recordings import SAMPLE
from tests.bench.support.measuring import Measurement
from tests.support.reading import walk_hits


def measure(folder):
    traces = load_traces(SAMPLE)
    # There are too few to hold a part out, so each is scored after fitting on all the others.
    reports = [
        probe_shortcuts([other for other in traces if other is not trace], [trace])
        for trace in traces
    ]
    accuracy = {
        probe: fmean(report.accuracy[probe] for report in reports) for probe in reports[0].accuracy
    }
    accuracy["causal-walk"] = sum(map(sum, walk_hits(traces).values())) / len(traces)
    chance = fmean(report.chance for report in reports)
    for method, share in accuracy.items():
        estimate = wilson(share, len(traces))
        yield Measurement(
            f"{method}, step accuracy",
            100 * share,
            limit=50,
            unit="%",
            detail=f"{estimate.low:.0%} to {estimate.high:.0%}; chance {chance:.1%}",
        )
