"""A trace with its label, methods' predictions, and its corrected replay or a successful fork."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.evidence import read_evidence
from benchmarks.traces import Step, Trace
from benchmarks.tracks import ATTRIBUTION
from benchmarks.tracks.attribution import NO_BLAME, Blame
from benchmarks.viewing.chances import Chances
from benchmarks.viewing.files import single_file, templates
from benchmarks.viewing.layout import ROW, Lanes, elapsed
from benchmarks.viewing.passages import split_passages

Predictions = Mapping[str, Blame | None]


@dataclass(frozen=True)
class Column:
    """One run, drawn."""

    prefix: str  # Of its steps' anchors.
    title: str
    steps: list[Step]
    lit: Collection[int]
    notes: Mapping[int, list[str]]


@dataclass(frozen=True)
class Choice:
    """Gives each step a radio button, which belongs to a form elsewhere on the page."""

    form: str  # Its id.
    step: int | None = None  # The one that is chosen.


def render_trace(
    trace: Trace,
    *,
    predictions: Predictions | None = None,
    corrected: Trace | None = None,
    notes: Mapping[int, str] | None = None,
    patched: Trace | None = None,
    anchor: str = "",
    choice: Choice | None = None,
    panel: str = "",
) -> str:
    """A safe fragment with no inline style or script. `predictions` are by method's name.

    `anchor` keeps the steps of several traces on one page apart. `panel` goes under the task, and
    is escaped unless it is marked safe.
    """
    label, evidence = trace.label, read_evidence(trace.label)
    is_injected = bool(getattr(label, "fault", None))
    marked: dict[int, list[str]] = defaultdict(list)
    lit: set[int] = set()
    if label:
        path, symptom = getattr(label, "path", None), getattr(label, "symptom", None)
        lit = {
            label.step,
            *(step for step in (path if isinstance(path, list) else ()) if isinstance(step, int)),
        }
        marked[label.step].append("decisive")
        if isinstance(symptom, int):
            marked[symptom].append("first symptom")
    for step, note in (notes or {}).items():
        marked[step].append(note)
    answers = []
    for number, (name, prediction) in enumerate((predictions or {}).items(), 1):
        grade = ATTRIBUTION.grade(trace, prediction) if label else {}
        answers.append(
            {"number": number, "name": name, "said": prediction or NO_BLAME, "grade": grade}
        )
        if prediction and prediction.step is not None:
            marked[prediction.step].append(f"M{number}")
    columns = [
        Column("step", "The failed run" if trace.failed else "The run", trace.steps, lit, marked)
    ]
    said = set(map(_substance, trace.steps))

    def beside(other: Trace, title: str, marks: Mapping[int, list[str]]) -> None:
        changed = {n for n, step in enumerate(other.steps) if _substance(step) not in said}
        columns.append(Column("replay", title, other.steps, changed, marks))

    if patched:
        beside(patched, f"With the patch: it {'fails' if patched.failed else 'succeeds'}", {})
    elif corrected and label:
        title = f"Replayed with step {label.step} corrected: it succeeds"
        beside(corrected, title, {label.step: ["corrected"]})
    elif evidence and (fork := evidence.success).steps:
        whole = trace.model_copy(update={"steps": [*trace.steps[: fork.kept], *fork.steps]})
        how = "without the fault" if is_injected else "redrawn"
        beside(whole, f"A fork with step {fork.kept} {how}: it succeeds", {fork.kept: ["forked"]})
    template = templates("benchmarks.viewing").get_template("trace.html")
    return template.render(
        trace=trace,
        answers=answers,
        anchor=anchor,
        choice=choice,
        panel=panel,
        split_passages=split_passages,
        evidence=evidence,
        is_injected=is_injected,
        chances=evidence and Chances(evidence, len(trace.steps)),
        columns=columns,
        lanes=Lanes([step for column in columns for step in column.steps]),
        row=ROW,
        elapsed=elapsed,
        pretty=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    )


def _substance(step: Step) -> tuple[str, str, str]:
    return step.agent, step.content, str(step.delta)


def render_page(
    trace: Trace, *, predictions: Predictions | None = None, corrected: Trace | None = None
) -> str:
    body = render_trace(trace, predictions=predictions, corrected=corrected)
    return single_file(trace.id, body, ["trace.css", "trace.js"])


def render_traces(title: str, pages: Sequence[tuple[Trace, Predictions]]) -> str:
    """Give one page with several traces, each with what methods said of it."""
    fragments = [
        render_trace(trace, predictions=said, anchor=f"t{number}-" if number else "")
        for number, (trace, said) in enumerate(pages)
    ]
    return single_file(title, "".join(fragments), ["trace.css", "trace.js"])
