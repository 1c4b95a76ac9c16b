"""`blameboard causal`: generate traces whose labels are proven by replay, and prove them again."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from benchmarks.errors import InputError
from leaderboard.cli.output import JsonFlag, err, out, print_json

T = TypeVar("T")

MAX_COUNT = 1_000_000
MAX_FAILURES_SHOWN = 20

app = typer.Typer(help="Generate and verify traces labelled by replay.", no_args_is_help=True)


@app.command()
def generate(
    seed: Annotated[str, typer.Option(help="Any text. The same seed gives the same bytes.")],
    count: Annotated[int, typer.Option(min=1, max=MAX_COUNT, help="How many traces.")],
    path: Annotated[Path, typer.Option("--out", help="The JSON Lines file to write.")],
    hidden: Annotated[
        bool, typer.Option("--hidden", help="Add the scenarios that are kept for hidden splits.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write failed traces, each labelled with the step whose correction mends the run."""
    from benchmarks.causal import suite
    from benchmarks.formats.jsonl import write_traces

    if not seed.strip() or not seed.isprintable():
        raise InputError("--seed: is empty or not printable. Give some text, such as --seed 1.")
    dropped: Counter[str] = Counter()
    traces = suite.generate(seed, count, split="hidden" if hidden else "dev", dropped=dropped)
    written = write_traces(_with_progress(traces, "Generating", count), path)
    if as_json:
        print_json({"traces": written, "dropped": dict(sorted(dropped.items()))})
        return
    out.print(f"Wrote {written:,} {'trace' if written == 1 else 'traces'} to {path}.")
    if dropped:
        causes = (f"{cause.replace('_', ' ')} {n:,}" for cause, n in dropped.most_common())
        out.print(f"Runs dropped: {', '.join(causes)}.")


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(metavar="FILE.jsonl", help="Generated traces.")],
    as_json: JsonFlag = False,
) -> None:
    """Run every trace again and prove its label. Exits 1 if any trace differs from its replay."""
    from benchmarks.causal.reading import stream_traces
    from benchmarks.causal.verification import disproof

    traces = verified = 0
    failures: list[dict[str, str]] = []
    for place, trace in _with_progress(stream_traces(path), "Verifying"):
        traces += 1
        if (cause := disproof(trace)) is None:
            verified += 1
        elif len(failures) < MAX_FAILURES_SHOWN:
            failures.append({"id": trace.id, "place": place, "cause": cause})
    if as_json:
        print_json({"traces": traces, "verified": verified, "failures": failures})
    else:
        for failure in failures:
            out.print("{place} ({id}): {cause}".format_map(failure))
        if unshown := traces - verified - len(failures):
            out.print(f"... and {unshown:,} more.")
        out.print(f"{verified:,} of {traces:,} verified.")
    if verified < traces:
        raise typer.Exit(1)


def _with_progress(items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    from rich.progress import track

    return track(items, title, total, console=err, transient=True) if err.is_terminal else items
