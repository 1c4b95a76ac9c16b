import pytest
from django.contrib.auth.models import AnonymousUser
from django.http import Http404

from benchmarks.models import Split
from benchmarks.splits.scripted import CAUSAL
from leaderboard.pages.plots import plots
from leaderboard.pipeline import catch_up
from submissions.intake.submitting import set_visibility
from tests.support.servers.workers import work
from tests.support.site import make_member, make_splits, submit_archive


@pytest.fixture
def page(rf, transactional_db):
    def get(split):
        catch_up()
        request = rf.get("/")
        request.user = AnonymousUser()
        return plots(request, "attribution", split, "with-answer").content.decode()

    return get


def test_an_entry_is_plotted_until_it_is_withdrawn(page):
    make_splits(name="Real")
    Split.objects.filter(pk=make_splits(name="Made").pk).update(benchmark=CAUSAL)
    submission = submit_archive(
        make_member(), name="Seer", settings=["with-answer"], is_public=True
    )
    work(None)
    shown = page("real")
    assert 'href="/boards/attribution/real/with-answer/"' in shown
    assert f"Seer (#{submission.pk}, Adders), scripted: 100.0%" in shown
    assert "1 team<" in shown
    assert "Nobody has downloaded" in shown

    set_visibility(submission, is_public=False)
    assert "Seer" not in page("real")


def test_a_lone_empty_board_says_what_is_missing(page):
    make_splits()
    shown = page("own")
    assert "No entry has a score yet" in shown
    assert "This needs a board of the causal suite" in shown
    with pytest.raises(Http404):
        page("unknown")
