"""Settings: the database, the broker and the store of files."""

from importlib.util import find_spec
from typing import Any

from benchmarks.errors import InputError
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
if CELERY_BROKER_URL.startswith("redis"):
    # A busy worker must not hold back a message that would wake an idle one.
    CELERY_WORKER_DISABLE_PREFETCH = True
    # No request waits for a broker that is down. Workers reconnect by rules of their own.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 3}

TASKS_FOLDER = HOME / "tasks"  # This host's copy of what the store has.
MEDIA_ROOT = HOME / "blobs"
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
S3_BUCKET: str = env.str("S3_BUCKET", "")
if S3_BUCKET:
    if find_spec("storages") is None:
        raise InputError("BLAMEBOARD_S3_BUCKET needs `pip install 'blameboard[server]'`.")
    _options = {
        "bucket_name": S3_BUCKET,
        "endpoint_url": env.str("S3_ENDPOINT", "") or None,
        "region_name": env.str("S3_REGION", "") or "us-east-1",
        "access_key": env.str("S3_ACCESS_KEY", ""),
        "secret_key": env.str("S3_SECRET_KEY", ""),
    }
    # Or the library would go looking for whatever credentials the host has.
    if not (_options["access_key"] and _options["secret_key"]):
        raise InputError(
            "BLAMEBOARD_S3_BUCKET needs BLAMEBOARD_S3_ACCESS_KEY and BLAMEBOARD_S3_SECRET_KEY."
        )
    if not (_options["endpoint_url"] or "https://").startswith(("http://", "https://")):
        raise InputError("BLAMEBOARD_S3_ENDPOINT must begin with https:// or http://.")
    STORAGES["default"] = {"BACKEND": "leaderboard.site.buckets.Bucket", "OPTIONS": _options}
elif env.str("S3_ENDPOINT", ""):
    raise InputError("BLAMEBOARD_S3_ENDPOINT needs BLAMEBOARD_S3_BUCKET.")
