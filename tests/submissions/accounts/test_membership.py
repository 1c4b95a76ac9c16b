import re

import pytest
from django.test import Client
from django.utils import timezone

from benchmarks.errors import InputError
from submissions.accounts import membership
from submissions.models import Invitation, Team, User
from tests.support.site import PASSWORD, make_maintainer, make_member

pytestmark = pytest.mark.django_db


def sign_up(client, url="/sign-up/", username="cy"):
    passwords = {"password1": PASSWORD, "password2": PASSWORD}
    return client.post(url, {"username": username, "email": "cy@example.org", **passwords})


def sign_in(client, username="cy"):
    return client.post("/sign-in/", {"username": username, "password": PASSWORD})


def test_open_sign_up_leads_to_a_new_team(client, settings):
    settings.SIGNUP = "open"
    assert sign_up(client).url == "/team/"
    assert client.get("/team/").url == "/team/new/"
    client.post("/team/new/", {"name": "Cobras"})
    assert "Cobras" in client.get("/team/").text


def test_by_default_an_account_waits_for_approval(client):
    assert "approves" in sign_up(client).text
    assert "waiting for a maintainer" in sign_in(client).text
    maintainer = Client()
    maintainer.force_login(make_maintainer())
    maintainer.post(f"/manage/people/{User.objects.get(username='cy').pk}/approve/")
    assert sign_in(client).url == "/team/"


def test_closed_sign_up_makes_no_account(client, settings):
    settings.SIGNUP = "closed"
    assert "Sign-up is closed" in sign_up(client).text
    assert not User.objects.exists()


def test_names_are_taken_whatever_their_case(client):
    make_member()
    assert "already exists" in sign_up(client, username="ADA").text
    client.force_login(make_member("bo", None))
    assert "A team has this name" in client.post("/team/new/", {"name": "adders"}).text


def test_a_name_taken_since_the_form_was_checked_is_refused():
    make_member()
    with pytest.raises(InputError, match="taken"):
        membership.sign_up(User(username="ada"), None)
    with pytest.raises(InputError, match="taken"):
        membership.found_team(make_member("bo", None), Team(name="Adders"))


def test_a_maintainers_invitation_opens_a_closed_instance(client, settings):
    settings.SIGNUP = "closed"
    assert sign_up(client, membership.invite(make_maintainer(), None)).url == "/team/"


@pytest.mark.parametrize("mode, active", [("open", [True]), ("approved", [False]), ("closed", [])])
def test_a_teams_invitation_leaves_the_instances_rule_in_force(client, settings, mode, active):
    settings.SIGNUP, ada = mode, make_member()
    sign_up(client, membership.invite(ada, ada.team))
    assert [user.is_active for user in ada.team.members.filter(username="cy")] == active


def test_an_invitation_is_shown_mailed_hashed_and_works_once(client, mailoutbox):
    ada = make_member()
    client.force_login(ada)
    page = client.post("/team/invite/", {"email": "bo@example.org"})
    link, token = re.search(r"(http\S+/invitations/([\w-]+)/)", mailoutbox[0].body).groups()
    assert link in page.text
    assert token not in str(Invitation.objects.values().get())
    client.force_login(make_member("bo", None))
    assert "Join Adders" in client.get(link).text
    client.post(link)
    client.force_login(make_member("cy", None))
    assert client.post(link).status_code == 404
    assert {user.username for user in ada.team.members.all()} == {"ada", "bo"}


@pytest.mark.parametrize(
    "end",
    [
        lambda client: Invitation.objects.update(expires_at=timezone.now()),
        lambda client: User.objects.update(is_active=False),
        lambda client: client.post(f"/team/invitations/{Invitation.objects.get().pk}/withdraw/"),
    ],
    ids=["expired", "its sender suspended", "withdrawn"],
)
def test_an_invitation_ends(client, end):
    ada = make_member()
    link = membership.invite(ada, ada.team)
    assert Client().get(link).status_code == 200
    client.force_login(ada)
    end(client)
    assert Client().get(link).status_code == 404


def test_an_account_has_one_team_and_the_invitation_is_kept(client):
    ada, bo = make_member(), make_member("bo", "Boas")
    client.force_login(bo)
    assert "in a team already" in client.post(membership.invite(ada, ada.team), follow=True).text
    client.post("/team/new/", {"name": "Second"})
    assert User.objects.get(pk=bo.pk).team.name == "Boas"
    assert (Invitation.objects.count(), Team.objects.count()) == (1, 2)


def test_an_address_longer_than_its_column_is_refused(client):
    client.force_login(make_member())
    page = client.post("/team/invite/", {"email": "a" * 260 + "@example.org"})
    assert "at most 254" in page.text
