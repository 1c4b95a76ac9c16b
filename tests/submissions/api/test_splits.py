import pytest
from rest_framework.test import APIClient

from benchmarks.formats.loading import parse_any
from benchmarks.models import Split
from tests.support.site import api_client, make_maintainer, make_member, make_splits

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "slug, statuses",
    [("open-dev", [200, 200, 200]), ("own-dev", [401, 200, 200]), ("own", [401, 403, 200])],
)
def test_who_may_download_a_split(slug, statuses):
    make_splits()
    make_splits(name="Open")
    Split.objects.filter(slug="open-dev").update(readers=Split.Readers.PUBLIC)
    clients = [APIClient(), api_client(make_member()), api_client(make_maintainer())]
    url = f"/api/v1/splits/{slug}/traces/"
    assert [client.get(url).status_code for client in clients] == statuses


def test_traces_come_in_the_media_type_that_the_schema_names():
    dev = make_splits().dev_twin
    response = api_client(make_member()).get(
        "/api/v1/splits/own-dev/traces/", headers={"Accept": "application/jsonl"}
    )
    traces = parse_any([("own-dev.jsonl", response.getvalue())])
    assert [trace.id for trace in traces] == [item.name for item in dev.version.items.all()]


def test_the_lists_hold_back_a_hidden_splits_link_and_plain_digest(client):
    hidden = make_splits()
    client.force_login(make_member())
    assert hidden.version.digest not in client.get("/api/v1/splits/").text
    page = client.get("/splits/").text
    assert "/own-dev/traces/" in page
    assert "/own/traces/" not in page
