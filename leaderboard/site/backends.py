"""Settings: the database, the broker and the store of files."""

from leaderboard.site.environment import HOME, env

DATABASES = {"default": env.db_url_config(env.str("DATABASE_URL", "sqlite://"))}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    if DATABASES["default"]["NAME"] == ":memory:":
        DATABASES["default"]["NAME"] = HOME / "db.sqlite3"
    # Without these, concurrent writers fail with "database is locked".
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
# Opening a connection takes longer than sending a whole board.
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

BROKER_FILE = HOME / "broker.sqlite3"
CELERY_BROKER_URL: str = env.str("BROKER_URL", f"sqla+sqlite:///{BROKER_FILE}?timeout=20")

TASKS_FOLDER = HOME / "tasks"
MEDIA_ROOT = HOME / "blobs"
FILE_UPLOAD_PERMISSIONS = 0o600
