import ast
import json
import subprocess
import sys

import pytest

from methods import answer_origin, before_error, first_repeat
from methods.catalog import BUNDLED, local_command, write_folder
from methods.folders import PACKAGE
from methods.kit import Trace


def request(*lines):
    steps = [dict(zip(("agent", "content"), line.split(": ", 1), strict=True)) for line in lines]
    return {"id": "x", "steps": steps}


def blamed(method, *lines):
    prediction = method.attribute(Trace.from_json(request(*lines)))
    assert prediction.reason
    return prediction.agent, prediction.step


def test_before_error_blames_the_caller_and_ignores_talk_of_errors():
    lines = "A: plan", "B: check for errors", "T: exitcode: 0", "C: run", "T: KeyError: 'x'", "A: ."
    assert blamed(before_error, *lines) == ("C", 3)


def test_answer_origin_finds_the_whole_number_and_spares_the_person():
    lines = "human: is it 4?", "A: 42 or 4.5", "B: I count 4.", "A: FINAL ANSWER: **4**"
    assert blamed(answer_origin, *lines) == ("B", 2)


def test_first_repeat_blames_the_first_attempt_of_one_agent():
    search = "search the web for the museum"
    lines = "A: next", f"C: {search}", f"B: {search}", "A: next", f"B: {search} again", "A: end"
    assert blamed(first_repeat, *lines) == ("B", 2)


@pytest.mark.parametrize("method", [answer_origin, before_error, first_repeat])
def test_with_no_evidence_the_last_step_is_guessed(method):
    assert blamed(method, "A: one", "B: ") == ("B", 1)
    assert blamed(method, "human: alone") == ("human", 0)


@pytest.mark.parametrize(
    "name", [n for n, m in BUNDLED.items() if "attribute" in m.tasks and not m.uses_model]
)
def test_the_folder_and_the_local_command_are_one_method(name, tmp_path):
    write_folder(name, tmp_path / "folder")
    (tmp_path / "methods.py").write_text("raise SystemExit('not this one')")
    line = json.dumps(request("A: 4", "B: Error: no")).encode()
    replies = [
        json.loads(subprocess.check_output(argv, input=line, cwd=tmp_path, env={}))
        for argv in (local_command(name), [sys.executable, "-S", "folder/method.py"])
    ]
    assert replies[0] == replies[1]
    assert replies[0]["reason"]


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("kit/*.py")), ids=lambda path: path.name)
def test_the_kit_keeps_to_the_grammar_and_modules_of_python_3_9(path):
    nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names}
    outside = {name.split(".")[0] for name in modules if not name.startswith("methods.kit")}
    assert outside <= sys.stdlib_module_names
