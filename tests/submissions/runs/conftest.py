import pytest

from tests.support.site import make_member, make_splits, submit_archive


@pytest.fixture
def member(transactional_db):
    make_splits()
    return make_member()


@pytest.fixture
def submission(member):
    """Three runs: a check of 3 items, 4 dev items, and 12 hidden ones."""
    return submit_archive(member, settings=["with-answer"])
