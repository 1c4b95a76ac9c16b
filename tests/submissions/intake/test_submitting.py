import pytest

from benchmarks.errors import InputError
from submissions.intake.options import read_options
from submissions.intake.submitting import submit_bundled
from submissions.models import ResourceClass, Submission
from submissions.models.submissions import DECLARED_FIELDS
from tests.support.inputs.archives import docker_archive
from tests.support.site import api_client, make_maintainer, make_member, make_splits, submit_archive


@pytest.fixture
def ada(db):
    make_splits()
    return make_member()


def preflight(user, **method):
    order = {"method": {"name": "Method", **method}}
    return api_client(user).post("/api/v1/submissions/preflight/", order, "json")


def edit(client, user, **changes):
    client.force_login(user)
    fields = Submission.objects.values("pk", *DECLARED_FIELDS).first() | {"name": "Method"}
    return client.post(f"/submissions/{fields['pk']}/describe/", fields | changes)


def test_only_the_dev_check_is_queued_at_first(ada):
    runs = [(run.kind, run.state) for run in submit_archive(ada).runs.all()]
    assert runs == [("check", "queued"), *[("dev", "blocked")] * 2, *[("hidden", "blocked")] * 2]


def test_a_bundled_method_is_queued_with_no_image(ada):
    options = read_options({"name": "Ours", "training_data": "none"})
    submission = submit_bundled(ada, ada.team, "before-error", options)
    assert (submission.bundled, submission.image) == ("before-error", None)
    assert submission.runs.get(state="queued").kind == "check"


@pytest.mark.parametrize(
    "order, choices", [({"splits": ["own-dev"]}, "own"), ({"resource_class": "old"}, "standard")]
)
def test_an_unknown_choice_lists_the_known_ones(ada, order, choices):
    ResourceClass.objects.create(name="old", is_offered=False)
    with pytest.raises(InputError, match=f"Choose from: {choices}.$"):
        submit_archive(ada, **order)


def test_training_data_is_declared_once(ada):
    assert "training data" in preflight(ada).json()["detail"]
    submit_archive(ada)
    assert preflight(ada).status_code == 204


@pytest.mark.parametrize("field", ["paper_url", "code_url"])
@pytest.mark.parametrize("link", ["javascript:alert(1)", "ftp://example.org/a", "data:text/html,a"])
def test_links_are_http_or_https(ada, client, field, link):
    submit_archive(ada)
    assert preflight(ada, **{field: "https://example.org/a"}).status_code == 204
    assert preflight(ada, **{field: link}).json()["detail"].startswith(f"method.{field}: ")
    assert "valid URL" in edit(client, ada, **{field: link}).text


def test_only_a_maintainer_takes_the_who_and_when_mark_off(ada, client):
    submit_archive(ada, method={"trained_on_who_and_when": True})
    submission = submit_archive(ada, method={"trained_on_who_and_when": False})
    edit(client, ada, trained_on_who_and_when=False)
    assert "trained on Who&amp;When" in client.get(submission.get_absolute_url()).text
    edit(client, make_maintainer(), trained_on_who_and_when=False)
    marks = Submission.objects.values_list("trained_on_who_and_when", flat=True)
    assert list(marks) == [False, True]


@pytest.mark.parametrize(
    "program, training_data, is_marked",
    [(b"new", "All of it", True), (b"old", "none", True), (b"new", "none", False)],
)
def test_the_mark_follows_the_image_and_the_training_data(ada, program, training_data, is_marked):
    marked = {"training_data": "All of it", "trained_on_who_and_when": True, "description": "Old"}
    submit_archive(ada, docker_archive({"method": b"old"}), method=marked)
    archive = docker_archive({"method": program})
    later = submit_archive(ada, archive, method={"training_data": training_data})
    assert (later.trained_on_who_and_when, later.description) == (is_marked, "Old")


def test_an_edit_changes_one_submission(ada, client):
    submit_archive(ada)
    page = submit_archive(ada).get_absolute_url()
    assert edit(client, ada, name="Other", description="New").url == page
    said = Submission.objects.values_list("method__name", "description")
    assert list(said) == [("Other", "New"), ("Method", "")]
    assert 'value="Other"' in client.get(f"{page}describe/").text


def test_a_team_publishes_and_cancels(ada):
    api, url = api_client(ada), f"/api/v1/submissions/{submit_archive(ada).pk}/"
    assert not api.get(url).json()["is_public"]
    assert api.patch(url, {"is_public": True}, "json").json()["is_public"]
    assert api.post(f"{url}cancel/").json()["state"] == "cancelled"
    assert "already ended" in api.post(f"{url}cancel/").json()["detail"]
