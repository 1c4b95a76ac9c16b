"""A pytest plugin. A test that has no database would only do again what it did beside SQLite."""

from django.db import connection

DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "django_db_setup"}
# These spend their time in the browser or on public data, with the queries of the other tests,
# or have a PostgreSQL of their own.
REPEATS = {"chromium", "data", "postgresql_url"}


def pytest_collection_modifyitems(config, items):
    assert connection.vendor == "postgresql"
    items[:] = [
        item
        for item in items
        if DATABASE_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("django_db")
        if not REPEATS.intersection(item.fixturenames)
    ]
