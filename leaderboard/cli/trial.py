"""`blameboard try`: run a method as the platform would, with no server."""

import json
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from benchmarks.errors import InputError
from leaderboard.cli.output import JsonFlag, print_json
from leaderboard.cli.sources import METHOD_HELP, Source, engine, image_of, source_of
from methods.catalog import BUNDLED, local_command
from sandbox.limits import Limits

if TYPE_CHECKING:
    from benchmarks.tracks import Setting, Track
    from sandbox.outcomes import Outcome
    from sandbox.runner import Launcher

OUT_FORMAT = 1
MAX_SEED = 2**32 - 1  # The largest PYTHONHASHSEED.


def _positive(value: float) -> float:
    if not (math.isfinite(value) and 0 < value <= 10**6):
        raise typer.BadParameter("give a number above 0, and at most 1000000.")
    return value


def _resource(help: str, **options: Any) -> Any:
    return typer.Option(
        help=help, rich_help_panel="Resources", **(options or {"callback": _positive})
    )


def try_method(
    method: Annotated[str, typer.Argument(help=METHOD_HELP)],
    data: Annotated[
        Path, typer.Option(help="A JSON Lines file of traces, or a Who&When folder or subset.")
    ],
    local: Annotated[
        bool, typer.Option("--local", help="Run as a plain process: no engine, not sandboxed.")
    ] = False,
    task: Annotated[str, typer.Option(help="What the method is asked to do.")] = "attribute",
    setting: Annotated[
        str, typer.Option(help="with-answer or without-answer: is the task's answer sent?")
    ] = "without-answer",
    seed: Annotated[
        int, typer.Option(min=0, max=MAX_SEED, help="The method's seed. It also orders the items.")
    ] = 0,
    limit: Annotated[int | None, typer.Option(min=1, help="Run only this many items.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the predictions here, as JSON Lines.")
    ] = None,
    logs: Annotated[bool, typer.Option("--logs", help="Show every item's log.")] = False,
    item_timeout: Annotated[float, _resource("Seconds for one item.")] = Limits.item_seconds,
    startup_timeout: Annotated[
        float, _resource("Further seconds for the first reply after each start.", min=0, max=10**6)
    ] = Limits.startup_seconds,
    run_timeout: Annotated[float, _resource("Seconds for the whole run.")] = Limits.run_seconds,
    memory_mb: Annotated[int, _resource("Memory.", min=16)] = Limits.memory_mb,
    cpus: Annotated[float, _resource("Processor cores.")] = Limits.cpus,
    scratch_mb: Annotated[int, _resource("Writable space.")] = Limits.scratch_mb,
    gpus: Annotated[int, _resource("GPUs.", min=0)] = Limits.gpus,
    weights: Annotated[
        str, _resource("A folder or volume to mount read-only at /weights.", show_default=False)
    ] = Limits.weights,
    as_json: JsonFlag = False,
) -> None:
    """Run a method on traces exactly as the platform would, and score it."""
    from benchmarks.formats.loading import load_traces
    from leaderboard.cli import trial_reports as reports
    from sandbox.trials import plan_trial, run_trial

    limits = Limits(
        memory_mb=memory_mb,
        cpus=cpus,
        scratch_mb=scratch_mb,
        startup_seconds=startup_timeout,
        item_seconds=item_timeout,
        run_seconds=run_timeout,
        gpus=gpus,
        weights=str(Path(weights).resolve()) if weights and Path(weights).is_dir() else weights,
    )
    track, chosen_setting = _track(task), _setting(setting)
    traces = load_traces(data)
    _check_out(out, data)
    jobs = plan_trial(traces, track, chosen_setting, seed, limit)
    with (
        _launcher(method, local, limits, seed) as launcher,
        reports.progress(len(jobs), launcher.sandboxed, logs) as show,
    ):

        def on_outcome(outcome: "Outcome") -> None:
            if out:
                _save(outcome, out, first=outcome.key == jobs[0].key)
            show(outcome)

        trial = run_trial(launcher, jobs, on_outcome)
    report = reports.Report(trial, traces, track, chosen_setting, seed, launcher.sandboxed)
    if as_json:
        print_json(report.to_json())
    else:
        report.print()
    reports.explain_failures(trial, limits)


def _track(task: str) -> "Track":
    from benchmarks.tracks import TRACKS

    for track in TRACKS.values():
        if task in (track.task, track.name):
            return track
    tasks = ", ".join(track.task for track in TRACKS.values())
    raise InputError(f"--task: there is no task {task!r}. Choose from: {tasks}.")


def _setting(name: str) -> "Setting":
    from benchmarks.tracks import Setting

    try:
        return Setting(name)
    except ValueError:
        raise InputError(f"--setting must be {' or '.join(Setting)}, not {name!r}.") from None


@contextmanager
def _launcher(method: str, local: bool, limits: Limits, seed: int) -> Iterator["Launcher"]:
    from sandbox.containers import ContainerLauncher
    from sandbox.entrypoints import folder_command
    from sandbox.outcomes import PlatformFault
    from sandbox.processes import ProcessLauncher

    source = source_of(method)
    if not local:
        with engine("Or add --local to run a folder or a bundled method, not sandboxed.") as client:
            yield ContainerLauncher(client, image_of(client, method), limits, seed=seed)
        return
    if source is Source.FOLDER:
        argv, folder = folder_command(Path(method)), Path(method).resolve()
    elif source is Source.BUNDLED:
        argv, folder = local_command(method), Path(tempfile.gettempdir())
    else:
        raise InputError(
            f"{method} is no folder or bundled method, which is all that --local runs. "
            f"The bundled methods are {', '.join(BUNDLED)}."
        )
    try:
        yield ProcessLauncher(argv, folder, limits, seed=seed)
    except PlatformFault as error:
        raise InputError(f"{method} could not be run: {error}") from None


def _check_out(out: Path | None, data: Path) -> None:
    """Before the build, which may be long."""
    if out is None:
        return
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out {out}: name a file in a folder that exists.")
    if out.exists() and (out.samefile(data) or data.resolve() in out.resolve().parents):
        raise InputError(f"--out {out} would overwrite the traces. Choose a place outside --data.")


def _save(outcome: "Outcome", path: Path, *, first: bool) -> None:
    """Item by item, so that an interrupted run keeps what it has."""
    fields = outcome.prediction or {"agent": None, "step": None, "error": outcome.error}
    try:
        with path.open("w" if first else "a", encoding="utf-8") as file:
            file.write(json.dumps({"format": OUT_FORMAT, "id": outcome.key, **fields}) + "\n")
    except OSError as error:
        raise InputError(f"--out {path}: {error.strerror}. Choose another file.") from None
