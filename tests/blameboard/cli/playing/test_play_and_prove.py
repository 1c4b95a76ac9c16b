import json
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

import tests.experiments
from benchmarks.evidence import read_evidence
from benchmarks.formats.loading import load_traces
from tests.support.cli import COMMAND, blameboard
from tests.support.servers.provider import completion, scripted_provider

SCRIPT = Path(tests.experiments.__file__).with_name("teams") / "relay_race.py"
TEAM = f"{sys.executable} -S {SCRIPT}"
PLAY = "play", "--tasks", "tasks.jsonl", "--out", "runs"
PROVE = "prove", "runs", "--out", "labelled.jsonl", "--samples", "4"


class Model:
    """Passes each note on. Its Solver slips the first time that it sees "seven"."""

    def __init__(self):
        self.has_slipped = False
        self.calls_a_tool = False
        self.interfere = lambda: None

    def __call__(self, body):
        if outage := self.interfere():
            return outage
        prompt, note, *rest = (message.get("content") for message in body["messages"])
        if self.calls_a_tool and "Reader" in prompt and not rest:
            function = {"name": "save", "arguments": "{}"}
            return completion(
                None, tool_calls=[{"id": "1", "type": "function", "function": function}]
            )
        if "Solver" in prompt and note == "seven" and not self.has_slipped:
            self.has_slipped = True
            return "eight"
        return note


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def provider(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [
        json.dumps({"id": word, "question": word, "answer": word}) for word in ("six", "seven")
    ]
    Path("tasks.jsonl").write_text("\n".join(lines))
    with scripted_provider(model) as provider:
        provider.flags = "--model-url", provider.url, "--model", "scripted"
        yield provider


@pytest.fixture
def run(provider):
    """Runs a command, and gives its JSON with its standard error under "said"."""

    def run(*arguments, code=0):
        done = blameboard(arguments[0], *provider.flags, *arguments[1:], "--json")
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout or "{}") | {"said": done.stderr}

    return run


def test_a_command_is_played_and_its_slip_is_proven(run, provider, tmp_path, monkeypatch):
    played = run(*PLAY, "--command", TEAM, "--input-price", 1000, "--output-price", 2000)
    assert (played["runs"], played["failed"], played["usage"]["calls"]) == (2, 1, 6)
    tokens = played["usage"]["input_tokens"] + 2 * played["usage"]["output_tokens"]
    assert played["usage"]["dollars"] == pytest.approx(tokens / 1000)
    assert [trace.failed for trace in load_traces(Path("runs/traces.jsonl"))] == [False, True]

    monkeypatch.chdir("runs")
    proven = run("prove", ".", "--out", "../labelled.jsonl", "--samples", 4)
    assert (proven["failed"], proven["labelled"], proven["unlabelled"]) == (1, 1, {})
    [trace] = load_traces(tmp_path / "labelled.jsonl")
    assert (trace.id, trace.label.agent, trace.label.step) == ("seven", "Solver", 1)
    assert [step.parents for step in trace.steps] == [[], [0], [1]]
    assert read_evidence(trace.label).test.p_value == pytest.approx(1 / 70)
    assert not any("seed" in request for request in provider.requests)

    first, bought = (tmp_path / "labelled.jsonl").read_text(), len(provider.requests)
    run("prove", ".", "--out", "../labelled.jsonl", "--samples", 4)
    assert ((tmp_path / "labelled.jsonl").read_text(), len(provider.requests)) == (first, bought)


@pytest.mark.slow
def test_a_budget_and_an_outage_are_resumed_with_nothing_bought_twice(run, provider, model):
    assert run(*PLAY, "--command", TEAM, "--max-calls", 4, "--parallel", 1)["not_played"] == 1
    assert run(*PLAY, "--command", TEAM)["usage"]["calls"] == 2
    assert run(*PROVE, "--max-calls", 3)["unlabelled"] == {"budget": 1}
    assert run(*PROVE, "--budget", 0.01, "--output-price", 10)["usage"]["calls"] == 0
    answers = iter([None] * 2)
    model.interfere = lambda: next(answers, (503, {}))
    assert "same command again" in run(*PROVE, "--retries", 0, code=2)["said"]
    model.interfere = lambda: None
    assert run(*PROVE)["labelled"] == 1
    lines = map(json.loads, Path("runs/attempts.jsonl").read_text().splitlines())
    calls = [(each["call"]["attempt"], each["call"]["request"]) for each in lines if "call" in each]
    assert len(calls) == len(set(calls))


@pytest.mark.slow
def test_ctrl_c_keeps_the_answer_that_is_on_its_way(run, provider, model):
    asked = threading.Event()
    model.interfere = lambda: asked.set() or time.sleep(0.5)
    argv = [COMMAND, *PLAY, "--command", TEAM, "--parallel", "1", *provider.flags]
    # Tests that a shell runs in the background ignore the signal, and the command would too.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        argv, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    ) as process:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "again to go on" in said and "Traceback" not in said
    model.interfere = lambda: None
    assert run(*PLAY, "--command", TEAM)["runs"] == 2
    assert len(provider.requests) == 6


def test_a_team_with_the_clock_in_a_prompt_is_told_which_call_did_not_repeat(run):
    run(*PLAY, "--command", f"{TEAM} clock")
    proven = run(*PROVE)
    assert (proven["unlabelled"], proven["usage"]["calls"]) == ({"not_repeated": 1}, 0)
    assert "Call 2 (step 1, Solver) did not repeat: its message 1 (system) read" in proven["said"]
    assert "You are the Solver. It is 1" in proven["details"]["seven"]


@pytest.mark.parametrize(
    "cold", [[f"{TEAM} cold"], [TEAM, "--model-parameter", "temperature=0"]], ids=["team", "flag"]
)
def test_temperature_zero_is_named(run, cold):
    run(*PLAY, "--command", *cold)
    assert run(*PROVE)["unlabelled"] == {"temperature_zero": 1}


def test_a_commands_tools_run_again_only_when_allowed(run, model):
    model.calls_a_tool = True
    run(*PLAY, "--command", TEAM)
    refusal = run(*PROVE, code=2)["said"]
    assert "--rerun-tools" in refusal and len(Path("tool.log").read_text().split()) == 2
    assert run(*PROVE, "--rerun-tools")["labelled"] == 1
    most = int(refusal.split("at most ")[1].split()[0])
    assert 2 < len(Path("tool.log").read_text().split()) <= 2 + most
    assert load_traces(Path("labelled.jsonl"))[0].label.step == 3


def test_the_team_gets_the_users_variables_but_not_the_key(run, provider, monkeypatch):
    key = "sk-the-providers-own"
    for name, value in {"OPENAI_API_KEY": key, "HEADER": f"Bearer {key}", "OWN": "kept"}.items():
        monkeypatch.setenv(name, value)
    run(*PLAY, "--command", f"{TEAM} spy", "--parallel", 1)
    assert json.loads(Path("environment.json").read_text())["OWN"] == "kept"
    assert provider.headers[0]["authorization"] == f"Bearer {key}"
    assert not any(key in path.read_text() for path in Path().rglob("*.json*"))


def test_a_check_replaces_the_comparison_and_a_broken_one_fails_nobody(run, provider):
    assert "exited with 127" in run(*PLAY, "--command", TEAM, "--check", "no-such", code=2)["said"]
    check = 'test "$(cat) $BLAMEBOARD_TASK_ID" = "eight seven"'
    run(*PLAY, "--command", TEAM, "--check", check)
    assert [trace.failed for trace in load_traces(Path("runs/traces.jsonl"))] == [True, False]
    assert len(provider.requests) == 6


def test_a_team_that_gives_up_on_a_slow_provider_has_not_failed(run, model):
    model.interfere = lambda: time.sleep(1.5)
    assert "longer timeout" in run(*PLAY, "--command", f"{TEAM} hasty", code=2)["said"]


def test_a_cut_run_is_dropped(run, model):
    cut = completion("se")
    cut["choices"][0]["finish_reason"] = "length"
    answers = iter([cut])
    model.interfere = lambda: next(answers, None)
    played = run(*PLAY, "--command", TEAM, "--parallel", 1)
    assert (played["runs"], played["dropped"]) == (1, {"cut": 1})


def test_a_mistyped_command_can_be_mended_but_unlike_runs_are_not_mixed(run):
    assert "not found" in run(*PLAY, "--command", "pyhton team.py", code=2)["said"]
    assert "--timeout" in run(*PLAY, "--command", "sleep 9", "--timeout", 1, code=2)["said"]
    assert run(*PLAY, "--command", TEAM)["runs"] == 2
    assert "another team" in run(*PLAY, "--command", f"{TEAM} cold", code=2)["said"]
    assert "that played them" in run(*PROVE, "--model", "a=other", code=2)["said"]
    assert (
        "part of the recording" in run("prove", "runs", "--out", "runs/play.json", code=2)["said"]
    )
    Path("tasks.jsonl").write_text('{"id": "six", "question": "Another", "answer": 1}')
    assert "another task" in run(*PLAY, "--command", TEAM, code=2)["said"]
    Path("tasks.jsonl").write_text(
        json.dumps({"id": "long", "question": "x" * 200_000, "answer": 1})
    )
    assert run(*PLAY, "--command", TEAM)["runs"] == 3


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (PLAY, "Name one team"),
        ((*PLAY, "image", "--command", "true"), "Name one team"),
        ((*PLAY, "python team.py"), "give --command"),
        ((*PLAY, "--command", "true", "--budget", 1), "--input-price"),
        (("play", "--command", "true", "--tasks", "tasks.jsonl", "--out", "tasks.jsonl"), "--out"),
        (PROVE, "blameboard play"),
    ],
)
def test_bad_input_is_explained(run, arguments, complaint):
    assert complaint in run(*arguments, code=2)["said"]


@pytest.mark.slow
def test_a_folder_that_holds_its_own_recording_is_played_on(run, engine, python_base):
    Path("team.py").write_text(SCRIPT.read_text())
    Path("Dockerfile").write_text(
        f'FROM {python_base}\nCOPY . /app\nCMD ["python3", "/app/team.py"]'
    )
    assert run(*PLAY, ".")["failed"] == 1
    long = {"id": "long", "question": "x" * 500_000 + "\nlast line", "answer": "last line"}
    Path("tasks.jsonl").write_text(json.dumps(long))
    played = run(*PLAY, ".")
    assert (played["runs"], played["failed"], played["usage"]["calls"]) == (3, 1, 3)
