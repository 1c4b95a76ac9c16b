import re

from django.core.management import call_command

from submissions.api.urls import urlpatterns


def test_the_schema_is_valid_and_generates_without_a_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert "openapi: 3.1" in (tmp_path / "schema.yml").read_text()


def test_the_schema_has_every_route_and_no_dangling_reference(client):
    response = client.get("/api/v1/schema/")
    schema = response.json()
    routes = {re.sub(r"<\w+:(\w+)>", r"{\1}", f"/api/v1/{each.pattern}") for each in urlpatterns}
    assert routes <= set(schema["paths"])
    references = set(re.findall(r'"\$ref": ?"(.*?)"', response.text))
    assert references == {
        f"#/components/schemas/{name}" for name in schema["components"]["schemas"]
    }


def test_the_docs_page_loads_from_this_instance_alone(client):
    sources = re.findall(r'(?:src|href)="(.*?)"', client.get("/api/v1/docs/").text)
    assert len(sources) >= 3
    for source in sources:
        assert source.startswith("/")
        assert client.get(source).status_code == 200
