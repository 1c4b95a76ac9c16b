import shutil
from pathlib import Path

import pytest

from audits.models import SecondLabel
from benchmarks.models import Split
from benchmarks.splits.task_files import instance_tasks
from leaderboard.models import Board
from leaderboard.operations import setup

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def small_home(settings, tmp_path, monkeypatch):
    settings.CAUSAL_ITEMS, settings.TRACK_ITEMS = 2, 1
    settings.MEDIA_ROOT, settings.TASKS_FOLDER = tmp_path / "blobs", tmp_path / "tasks"
    monkeypatch.setattr(setup, "public_data", {}.get)


def fill():
    setup.fill(None, lambda text: None, download=False)


def interrupt(monkeypatch, owner, name, *, after_calls=0):
    """Run setup, with Ctrl-C pressed at a call of the function."""
    function, calls = getattr(owner, name), []

    def interrupted(*args, **kwargs):
        if len(calls) == after_calls:
            raise KeyboardInterrupt
        calls.append(args)
        return function(*args, **kwargs)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, interrupted)
        fill()


@pytest.mark.slow
def test_a_setup_that_is_interrupted_at_every_step_is_completed(data, monkeypatch):
    monkeypatch.setattr(setup, "public_data", {"agentrx": data / "agentrx"}.get)
    for step in ("import_causal", "store_tasks"):
        interrupt(monkeypatch, setup, step)
    interrupt(monkeypatch, setup, "import_causal_track", after_calls=1)
    for step in ("import_benchmark", "import_second_labels", "catch_up"):
        interrupt(monkeypatch, setup, step)
    fill()
    assert SecondLabel.objects.count() == 44
    assert [split.version.number for split in Split.objects.all()] == [1] * 10
    assert Board.objects.exists() and not Board.objects.filter(current=None).exists()

    SecondLabel.objects.update(body="corrected")
    monkeypatch.setattr(setup, "catch_up", lambda: None)
    fill()
    assert set(SecondLabel.objects.values_list("body", flat=True)) == {"corrected"}


def test_an_interrupted_copy_of_the_tasks_leaves_no_part_of_them(tmp_path, monkeypatch):
    (source := tmp_path / "public/gsm8k").mkdir(parents=True)
    for name in ("a", "b"):
        (source / name).write_text(name)
    monkeypatch.setattr(setup, "public_data", {"tasks": source.parent}.get)
    interrupt(monkeypatch, Path, "write_bytes", after_calls=1)
    assert instance_tasks() is None
    for _ in range(2):
        interrupt(monkeypatch, setup, "import_causal")
    shutil.rmtree(source)
    assert sorted(path.name for path in instance_tasks().glob("gsm8k/*")) == ["a", "b"]
