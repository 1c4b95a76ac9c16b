"""Routes are found in the URL tables, so a new one is closed until it is listed here as open."""

import re

import pytest
from rest_framework.test import APIClient

from submissions.accounts import membership
from submissions.api import urls as api_urls
from submissions.models import Invitation, Submission, User
from submissions.pages import urls as page_urls
from tests.support.site import (
    api_client,
    make_maintainer,
    make_member,
    make_splits,
    submit_archive,
    upload_archive,
)

pytestmark = pytest.mark.django_db
PAGES = [str(each.pattern) for each in page_urls.urlpatterns]
API = [str(each.pattern) for each in api_urls.urlpatterns]
OPEN = ("sign-", "invitations/", "splits/", *(f"password/{c}" for c in "sfmr"))
OWNED = ("submissions/<", "runs/<", "methods/<", "uploads/<")


def filled(route, ids=None):
    id = (ids or {}).get(route.split("/")[0], 1)
    route = route.replace("<uuid:id>", str(id if ids else "0" * 8 + "-0000" * 4 + "0" * 8))
    return re.sub("<.*?>", str(id), route)


@pytest.fixture
def ids():
    make_splits()
    submission = submit_archive(ada := make_member())
    return {
        "submissions": submission.pk,
        "runs": submission.runs.first().pk,
        "methods": submission.method_id,
        "uploads": upload_archive(ada).pk,
    }


@pytest.mark.parametrize("route", [route for route in PAGES if not route.startswith(OPEN)])
def test_a_visitor_is_sent_to_sign_in(client, route):
    assert client.post(f"/{filled(route)}").url.startswith("/sign-in/")


@pytest.mark.parametrize("route", [r for r in API if r != "tokens/" and not r.startswith(OPEN)])
def test_the_api_asks_a_visitor_for_a_token(route):
    for method in ("GET", "POST", "PATCH", "DELETE"):
        assert APIClient().generic(method, f"/api/v1/{filled(route)}").status_code == 401


@pytest.mark.parametrize("route", [route for route in PAGES if route.startswith("manage/")])
def test_a_member_is_shut_out_of_the_maintainers_pages(client, route):
    client.force_login(make_member())
    assert client.post(f"/{filled(route)}").status_code == 403
    assert client.get(f"/{filled(route)}").status_code in (403, 405)


@pytest.mark.parametrize("team", ["Boas", None])
def test_nothing_of_a_team_is_open_to_others(client, ids, team):
    client.force_login(bo := make_member("bo", team))
    urls = [f"/{filled(route, ids)}" for route in PAGES if route.startswith(OWNED)]
    urls += [f"/api/v1/{filled(route, ids)}" for route in API if route.startswith(OWNED)]
    for url in urls:
        methods = ("GET", "POST", "PATCH", "DELETE")
        statuses = {client.generic(method, url).status_code for method in methods}
        assert statuses - {405} in ({404}, {403}), url
    order = {"upload": ids["uploads"], "method": {"name": "Taken", "training_data": "none"}}
    assert api_client(bo).post("/api/v1/submissions/", order, "json").status_code in (400, 403)
    assert not api_client(bo).get("/api/v1/submissions/").json().get("submissions")


def test_a_teammate_sees_it_all_but_the_hidden_runs_items(client, ids):
    client.force_login(make_member("bo"))
    for route in ("submissions/<>/", "runs/<>/", "methods/<>/"):
        assert client.get(f"/{filled(route, ids)}").status_code == 200
    for route in ("submissions/<>/", "runs/<>/items/", "uploads/<>/", "submissions/"):
        assert client.get(f"/api/v1/{filled(route, ids)}").status_code == 200
    hidden = Submission.objects.get().runs.last().pk
    urls = (f"/runs/{hidden}/", f"/api/v1/runs/{hidden}/items/")
    assert [client.get(url).status_code for url in urls] == [404, 404]
    client.force_login(make_maintainer())
    assert [client.get(url).status_code for url in urls] == [200, 200]


@pytest.mark.parametrize("team", ["Boas", None])
def test_others_cannot_withdraw_an_invitation(client, team):
    ada = make_member()
    membership.invite(ada, ada.team)
    membership.invite(make_maintainer(), None)
    client.force_login(make_member("bo", team))
    for invitation in Invitation.objects.all():
        client.post(f"/team/invitations/{invitation.pk}/withdraw/")
    assert Invitation.objects.count() == 2


def test_a_huge_number_in_an_address_is_no_fault(client):
    client.force_login(make_maintainer())
    for route in [*PAGES, *(f"api/v1/{route}" for route in API)]:
        url = "/" + re.sub("<.*?>", "9" * 30, route)
        assert client.get(url, {"page": "9" * 30}).status_code < 500, url
        assert client.post(url).status_code < 500, url
        client.force_login(User.objects.get())  # One of the routes signs out.
