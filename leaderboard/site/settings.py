"""Django's settings, from the environment and the instance's `settings.env`.

docs/hosting.md lists the variables.
"""

import platform
import socket
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ

from benchmarks.errors import InputError
from leaderboard.site.home import SETTINGS_FILE, home_folder, read_secrets

django_stubs_ext.monkeypatch()

HOME = home_folder()
if (HOME / SETTINGS_FILE).exists():
    environ.Env.read_env(HOME / SETTINGS_FILE)
env = environ.Env()
env.prefix = "BLAMEBOARD_"


def _number(name: str, default: float) -> float:
    value = env.str(name, str(default))
    try:
        return float(value)
    except ValueError:
        raise InputError(f"BLAMEBOARD_{name} must be a number, not {value!r}.") from None


_secrets = read_secrets(HOME)
SECRET_KEY = _secrets["secret_key"]
SPLIT_KEY = _secrets["split_key"]
CAUSAL_SEED = _secrets["causal_seed"]
INSTANCE_ID = _secrets["instance_id"]

# The instance's rules.
SIGNUP = env.str("SIGNUP", "approved")
if SIGNUP not in ("open", "approved", "closed"):
    raise InputError(f"BLAMEBOARD_SIGNUP must be open, approved or closed, not {SIGNUP!r}.")
HIDDEN_RUN_QUOTA = int(_number("HIDDEN_RUN_QUOTA", 10))
CAUSAL_ITEMS = int(_number("CAUSAL_ITEMS", 500))
TRACK_ITEMS = int(_number("TRACK_ITEMS", 500))
MAX_ACTIVE_SUBMISSIONS = int(_number("MAX_ACTIVE_SUBMISSIONS", 5))
MAX_UPLOAD_BYTES = int(_number("MAX_UPLOAD_GB", 10) * 10**9)
MAX_IMPORT_BYTES = 500 * 10**6
_architecture = "arm64" if platform.machine() in ("arm64", "aarch64") else "amd64"
WORKER_PLATFORM = env.str("PLATFORM", f"linux/{_architecture}")

# This host's worker.
WORKER_NAME = env.str("WORKER_NAME", socket.gethostname())
WORKER_GPUS = int(_number("WORKER_GPUS", 0))
CONTAINER_RUNTIME = env.str("RUNTIME", "") or None
IMAGE_CACHE_BYTES = int(_number("IMAGE_CACHE_GB", 50) * 10**9)
LEASE_SECONDS = _number("LEASE_SECONDS", 60)

# `serve` sets the default to the address that it listens on.
SITE_URL: str = env.str("URL", env.str("DEFAULT_URL", "http://127.0.0.1:8000")).rstrip("/")
_site = urlsplit(SITE_URL)
if _site.scheme not in ("http", "https") or not _site.hostname or _site.path:
    raise InputError(f"BLAMEBOARD_URL must look like https://board.example.org, not {SITE_URL!r}.")
ALLOWED_HOSTS = [_site.hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _site.scheme == "https"
if _site.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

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
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # So that no step collects static files.

HAS_MAIL = bool(env.str("EMAIL_URL", ""))
globals().update(env.email_url_config(env.str("EMAIL_URL", "") or "dummymail://"))
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", f"blameboard@{_site.hostname}")
EMAIL_TIMEOUT = 10

INSTALLED_APPS = [
    "leaderboard",
    "audits",
    "judges",
    "submissions",
    "benchmarks",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "submissions.body_limits.BodyLimitMiddleware",  # Before CSRF, which reads the body.
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "leaderboard.site.urls"

_package = Path(__file__).parent.parent
_packaged = _package / "templates"  # Where the wheel has them.
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_packaged if _packaged.is_dir() else _package.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["leaderboard.site.filters"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

AUTH_USER_MODEL = "submissions.User"
# This backend lets the sign-in form tell someone that they are waiting for approval.
AUTHENTICATION_BACKENDS = ["submissions.accounts.backends.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "team"
LOGOUT_REDIRECT_URL = "home"
TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "knox.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "submissions.api.errors.handle",
}
REST_KNOX = {"TOKEN_TTL": None, "AUTH_HEADER_PREFIX": "Bearer"}
SPECTACULAR_SETTINGS = {
    "TITLE": "Blameboard API",
    "DESCRIPTION": "Read the boards, upload a method and follow its runs.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": env.str("LOG_LEVEL", "WARNING").upper()},
    "loggers": {"django.request": {"level": "ERROR"}},
}
