"""Score predictions against labelled traces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.errors import InputError
from benchmarks.hashing import JsonObject
from benchmarks.scoring.baselines import (
    constant_grades,
    constant_guess,
    constant_pair,
    mean_by_metric,
    random_guess,
)
from benchmarks.scoring.breakdowns import Breakdowns, break_down, read_facets
from benchmarks.scoring.marks import Marks
from benchmarks.stats.confidence import Reliability, reliability
from benchmarks.stats.intervals import Estimate
from benchmarks.traces import Trace
from benchmarks.tracks import ATTRIBUTION, Metric, Track
from benchmarks.tracks.attribution import Blame
from benchmarks.tracks.base import BasePrediction, Grade


@dataclass(frozen=True)
class Baselines:
    """Shares by metric. The constant is chosen on the very items that it is scored on."""

    random: dict[str, float]
    constant: dict[str, float]
    constant_prediction: Blame
    constant_pair: Blame  # The constant for Both.

    def to_json(self) -> JsonObject:
        return {
            "random": self.random,
            "constant": self.constant,
            "constant_prediction": self.constant_prediction.to_json(),
            "constant_pair": self.constant_pair.to_json(),
        }


@dataclass(frozen=True)
class Scorecard:
    grades: dict[str, Grade]  # By trace id.
    scores: dict[str, Estimate]  # By metric, where it is defined.
    breakdowns: Breakdowns
    baselines: Baselines | None
    missing: list[str]
    unreadable: list[str]  # The prediction is None, or its agent or its step is.
    unlabelled: list[str]  # These alone are left out of the denominator.
    label_out_of_range: list[str]
    reliability: Reliability | None = None  # Of the confidence, as a forecast of the first metric.
    metrics: Sequence[Metric] = ()  # Those of `scores`.

    @property
    def items(self) -> int:
        return len(self.grades)

    def count(self, key: str) -> int:
        """Count the items that a metric applies to."""
        return sum(key in grade for grade in self.grades.values())

    def score_json(self, key: str) -> JsonObject:
        score = self.scores[key]
        counts = {"items": self.count(key), "correct": score.correct}
        return {**counts, "value": score.value, "interval": [score.low, score.high]}

    def to_figures(self) -> JsonObject:
        """Give the count of items, and each headline metric."""
        headlines = {m.key: self.score_json(m.key) for m in self.metrics if m.headline}
        return {"items": self.items, **headlines}

    def to_json(self) -> JsonObject:
        shares = [m.key for m in self.metrics if m.headline and m.kind == "share"]
        rates = [key for key in ("fix", "regression") if key in self.scores]
        ranking = {}
        if "first_patch_net" in self.scores:
            ranking["first_patch_net_fixes"] = self.scores["first_patch_net"].value
        return {
            "items": self.items,
            **ranking,
            **{f"{key}_correct": self.scores[key].correct for key in shares},
            **{f"{key}_rate": self.scores[key].value for key in rates},
            "metrics": {key: self.score_json(key) for key in self.scores},
            "breakdowns": {
                facet: {value: result.model_dump() for value, result in results.items()}
                for facet, results in self.breakdowns.items()
            },
            "baselines": self.baselines.to_json() if self.baselines else None,
            "reliability": self.reliability.model_dump() if self.reliability else None,
            "missing": self.missing,
            "unreadable": self.unreadable,
            "unlabelled": self.unlabelled,
            "label_out_of_range": self.label_out_of_range,
        }


def score_predictions(
    traces: Sequence[Trace],
    predictions: Mapping[str, BasePrediction | JsonObject | None],
    track: Track = ATTRIBUTION,
) -> Scorecard:
    """Grade every trace that the track can. One with no prediction is wrong.

    Predictions are by trace id: the track's records, or JSON such as `{"agent": "A", "step": 3}`.
    """
    labelled = [trace for trace in traces if track.can_score(trace)]
    if not labelled:
        raise InputError(
            f"No trace has {track.needs}, so nothing can be scored. Use labelled data."
        )
    grades, unreadable = {}, []
    for trace in labelled:
        given = predictions.get(trace.id)
        prediction = given if isinstance(given, BasePrediction) else track.read_prediction(given)
        grades[trace.id] = track.grade(trace, prediction)
        if trace.id in predictions and _has_gap(given):
            unreadable.append(trace.id)

    groups = [trace.question_group() for trace in labelled]
    marks = Marks.collect(track, list(grades.values()))
    scores = {m.key: score for m in track.metrics if (score := marks.measure(m, groups))}
    confidences = [grade.get("confidence") for grade in grades.values()]
    return Scorecard(
        grades=grades,
        scores=scores,
        metrics=[metric for metric in track.metrics if metric.key in scores],
        breakdowns=break_down(marks, groups, [read_facets(trace) for trace in labelled], track),
        baselines=_score_guessing(labelled) if track is ATTRIBUTION else None,
        missing=[id for id in grades if id not in predictions],
        unreadable=unreadable,
        unlabelled=[trace.id for trace in traces if trace.id not in grades],
        label_out_of_range=[t.id for t in traces if t.label and not t.labelled_step],
        reliability=reliability(confidences, marks.right(track.item_metric), groups),
    )


def _has_gap(given: BasePrediction | JsonObject | None) -> bool:
    fields = given.to_json() if isinstance(given, BasePrediction) else given
    return not fields or any(fields.get(key, "") is None for key in ("agent", "step"))


def _score_guessing(traces: Sequence[Trace]) -> Baselines:
    return Baselines(
        random=random_guess([([step.agent for step in t.steps], t) for t in traces]),
        constant=mean_by_metric(constant_grades(traces)),
        constant_prediction=constant_guess(traces),
        constant_pair=constant_pair(traces),
    )
