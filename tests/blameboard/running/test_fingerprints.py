import pytest

from benchmarks.traces import Trace
from blameboard.running.fingerprints import identify_code
from blameboard.running.journals import Journal
from blameboard.running.recipes import Recipe
from sandbox.outcomes import Outcome
from tests.support.inputs.labelled import make_trace


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Dockerfile").write_text("FROM scratch")
    return tmp_path


@pytest.mark.parametrize("name", ["method.py", "PROMPT.MD", "shots.jsonl", "shots.csv", "run"])
def test_an_edit_makes_another_method(folder, name):
    (folder / name).write_text("one")
    before = identify_code(str(folder))
    (folder / name).write_text("other")
    assert identify_code(str(folder)) != before


def test_what_a_run_writes_into_the_folder_does_not(folder):
    before = identify_code(str(folder))
    journal = Journal(folder / "out.json", Recipe(str(folder)), [Trace(**make_trace("t"))])
    journal.add(Outcome("t", {"agent": "A", "step": 0}))
    (folder / "table.md").touch()
    (folder / "run.log").write_text("Done.")
    assert identify_code(str(folder)) == before


def test_archives_of_one_name_and_size_are_told_apart(tmp_path):
    for version in ("one", "two"):
        (tmp_path / version).mkdir()
        (tmp_path / version / "image.tar").write_text(version)
    assert len({identify_code(str(file)) for file in tmp_path.glob("*/image.tar")}) == 2


def test_an_image_is_told_by_its_id_and_not_its_tag(engine, engine_client, busybox_base):
    assert identify_code(busybox_base) == engine_client.images.get(busybox_base).id
