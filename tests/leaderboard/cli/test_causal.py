import json
import os

import pytest

from tests.support.cli import blameboard


def generate(path, hash_seed="0"):
    options = ("--seed", "7", "--count", 8, "--out", path, "--json")
    return blameboard(
        "causal", "generate", *options, env=os.environ | {"PYTHONHASHSEED": hash_seed}
    )


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    path = tmp_path_factory.mktemp("causal") / "suite.jsonl"
    assert json.loads(generate(path).stdout)["traces"] == 8
    return path


def test_another_process_gives_the_same_bytes(generated, tmp_path):
    generate(tmp_path / "again.jsonl", hash_seed="1")
    assert (tmp_path / "again.jsonl").read_bytes() == generated.read_bytes()


def test_a_generated_file_verifies(generated):
    result = blameboard("causal", "verify", generated, "--json")
    assert result.returncode == 0
    assert json.loads(result.stdout) == {"traces": 8, "verified": 8, "failures": []}


def test_a_tampered_label_is_named(generated, tmp_path):
    traces = [json.loads(line) for line in generated.read_text().splitlines()]
    traces[2]["label"]["step"] += 1
    (tmp_path / "bad.jsonl").write_text("\n".join(map(json.dumps, traces)))
    result = blameboard("causal", "verify", tmp_path / "bad.jsonl")
    assert result.returncode == 1
    assert all(part in result.stdout for part in ("line 3", "label.step", "7 of 8 verified"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "holds no traces"),
        (b'\n{"id": ', "bad.jsonl, line 2: is not valid JSON"),
        ("{}".encode("utf-16"), "is not UTF-8"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_file_exits_2(tmp_path, data, message):
    if data is not None:
        (tmp_path / "bad.jsonl").write_bytes(data)
    result = blameboard("causal", "verify", tmp_path / "bad.jsonl")
    assert result.returncode == 2
    assert message in result.stderr
