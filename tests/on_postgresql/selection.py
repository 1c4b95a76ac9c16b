"""A pytest plugin. A test that has no database would only do again what it did beside SQLite."""

from django.db import connection

DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "django_db_setup"}


def pytest_collection_modifyitems(config, items):
    assert connection.vendor == "postgresql"
    items[:] = [
        item
        for item in items
        if DATABASE_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("django_db")
    ]
