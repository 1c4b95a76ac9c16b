"""Requests that schemathesis makes from the API's schema, the same ones on every run."""

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, seed, settings
from knox.models import AuthToken
from schemathesis import GenerationMode

from leaderboard.site.wsgi import application
from tests.support.site import make_member, make_splits, submit_archive


@pytest.fixture
def in_one_transaction(db):
    """As Django's test client does."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_no_generated_request_is_a_fault_of_the_server(in_one_transaction):
    make_splits()
    submit_archive(ada := make_member())
    schema, statuses = schemathesis.openapi.from_wsgi("/api/v1/schema/", application), set()
    for operation in (each.ok() for each in schema.get_all_operations()):
        token = AuthToken.objects.create(ada)[1]  # One operation revokes it.
        takes_more = bool(operation.body or operation.query)
        cases = operation.as_strategy()
        if takes_more:
            cases |= operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)

        @seed(0)
        @settings(
            max_examples=5 if takes_more else 1,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(case=cases)
        def ask(token, case):
            response = case.call(headers={"Authorization": f"Bearer {token}"})
            statuses.add(response.status_code)
            assert response.status_code < 500, case.as_curl_command()

        ask(token)
    assert {200, 201, 400, 404} <= statuses
