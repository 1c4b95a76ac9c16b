import json

from tests.support.servers.instances import Instance

# One for each track. CI's demo from the wheel runs them all.
METHODS = ("before-error", "check-detector", "check-warner", "trace-repair")
DEMO = ("demo", "--no-serve", *(f"--method={name}" for name in METHODS))
ENTRIES = """
from leaderboard.models import Board
from submissions.models import Submission
boards = Board.objects.filter(setting="without-answer")
from leaderboard.boards.lookup import read_live
entries = [read_live(board.pk).document.model_dump(mode="json")["entries"] for board in boards]
assert len(entries) == 4 and all(entries)
print(json.dumps([Submission.objects.count(), [e["sandboxed"] for each in entries for e in each]]))
"""


def test_the_demo_makes_do_repeats_harmlessly_and_moves_to_containers(
    tmp_path, engine_address, python_base
):
    site = Instance(tmp_path, CAUSAL_ITEMS=5)
    first = site.run(*DEMO, "--json")
    assert first.returncode == 0, first.stderr
    for words in ("Going on without Who&When", "not sandboxed", "Install and start Docker"):
        assert words in first.stderr
    count, sandboxed = site.python(ENTRIES)
    assert count >= 3
    assert sandboxed == [False] * count

    assert site.json(*DEMO) == json.loads(first.stdout)
    assert site.python(ENTRIES) == [count, sandboxed]

    site.env["DOCKER_HOST"] = engine_address
    assert site.json(*DEMO)["sandboxed"]
    assert site.python(ENTRIES) == [2 * count, [True] * count]
