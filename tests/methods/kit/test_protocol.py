import json
import subprocess
import sys

import pytest

from methods.folders import method_files, write_files

REQUEST = {"task": "attribute", "steps": [{"agent": "A", "content": "é", "parents": []}]}


@pytest.fixture
def run(tmp_path):
    def run(body, before=""):
        source = (
            f"import os, sys\nfrom methods.kit import *\n{before}\n"
            f"def attribute(trace):\n    {body}\nserve(attribute)"
        )
        write_files(method_files("starter") | {"method.py": source}, tmp_path)
        lines = "".join(json.dumps({"id": id, **REQUEST}) + "\n" for id in "ab")
        # -S hides every installed package, this one included.
        argv = [sys.executable, "-S", tmp_path / "method.py"]
        return subprocess.run(argv, input=lines, capture_output=True, text=True, timeout=60)

    return run


def replies(done):
    return [json.loads(line) for line in done.stdout.splitlines() if line]


def test_prints_and_child_processes_stay_out_of_the_protocol(run):
    done = run(
        "print('one', end=''); os.system('echo two; cat'); return blame(trace.steps[0], 'r')"
    )
    assert replies(done) == [{"id": id, "agent": "A", "step": 0, "reason": "r"} for id in "ab"]
    assert done.stderr.count("one") == done.stderr.count("two") == 2


def test_half_a_line_printed_while_loading_spoils_no_reply(run):
    done = run("return None", before="print('loading', end='', flush=True)")
    assert json.loads(done.stdout.splitlines()[1]) == {"id": "a", "agent": None, "step": None}


def test_an_exception_ends_the_process_even_with_a_thread_alive(run):
    done = run("1 / 0", before="import threading; threading.Timer(600, print).start()")
    assert (done.returncode, replies(done)) == (1, [])
    assert "ZeroDivisionError" in done.stderr


def test_a_wrong_return_value_is_explained(run):
    assert "returns a Prediction or None, not ('A', 0)" in run("return 'A', 0").stderr


def test_an_array_scalar_is_sent_as_a_number(run):
    done = run("return Prediction('A', Scalar())", before="class Scalar: item = lambda self: 3")
    assert replies(done)[0]["step"] == 3
