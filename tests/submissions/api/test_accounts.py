import re

import pytest
from knox.models import AuthToken
from rest_framework.test import APIClient

from submissions.models import User
from tests.support.site import PASSWORD, api_client, make_member

pytestmark = pytest.mark.django_db


def ask_for_token(password=PASSWORD):
    return APIClient().post("/api/v1/tokens/", {"username": "ada", "password": password}, "json")


def account(token):
    return APIClient().get("/api/v1/account/", headers={"Authorization": f"Bearer {token}"})


def test_a_password_buys_a_token_that_is_not_stored():
    make_member()
    assert ask_for_token("wrong").status_code == 400
    token = ask_for_token().json()["token"]
    assert account(token).json()["team"] == "Adders"
    assert token[15:] not in str(AuthToken.objects.values().get())


def test_a_token_is_made_and_revoked_on_the_teams_page(client):
    client.force_login(make_member())
    token = re.search(r"\b[0-9a-f]{64}\b", client.post("/tokens/new/").text)[0]
    page = client.get("/team/").text
    assert token not in page
    revoke = re.search(r"/tokens/\w+/revoke/", page)[0]
    client.force_login(make_member("bo"))
    client.post(revoke)
    assert account(token).status_code == 200
    client.force_login(User.objects.get(username="ada"))
    client.post(revoke)
    assert account(token).status_code == 401


def test_a_token_revokes_itself_even_without_a_team():
    api = api_client(make_member(team=None))
    assert api.delete("/api/v1/tokens/current/").status_code == 204
    assert api.get("/api/v1/account/").status_code == 401


def test_a_suspended_account_has_no_working_token_and_gets_none():
    make_member()
    token = ask_for_token().json()["token"]
    User.objects.update(is_active=False)
    assert account(token).status_code == 401
    assert "suspended" in ask_for_token().json()["detail"]


@pytest.mark.parametrize("token", ["", "a b", "\xff\xfe", "f" * 5000])
def test_an_odd_token_is_refused(token):
    assert account(token).status_code in (400, 401)
