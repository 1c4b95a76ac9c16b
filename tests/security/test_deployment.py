"""The settings that an https address brings. They are read at start, so in another process."""

import json
import os
import subprocess
import sys

from leaderboard.site.home import SECRETS, create_home, read_secrets

PROBE = """
import json, django
from django.core.management import call_command
from django.test import Client
django.setup()
call_command("check", "--deploy", "--fail-level=WARNING")
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
MigrationRecorder(connection).ensure_schema()
site = {"HTTP_HOST": "board.example.org"}
secure = {"HTTP_X_FORWARDED_PROTO": "https"}
answers = [
    Client().get("/healthz/", HTTP_HOST="10.0.0.7:8000"),
    Client().get("/sign-in/", **site),
    Client().get("/sign-in/", **site, **secure),
    Client().get("/sign-in/", HTTP_HOST="elsewhere.example.org", **secure),
]
print(json.dumps([(r.status_code, dict(r.headers), r.cookies.output()) for r in answers]))
"""


def test_an_https_site_passes_the_deployment_check_and_answers_a_plain_probe(tmp_path):
    create_home(tmp_path)
    env = {name: value for name, value in os.environ.items() if not name.startswith("BLAMEBOARD_")}
    env |= {
        "BLAMEBOARD_HOME": str(tmp_path),
        "BLAMEBOARD_URL": "https://board.example.org",
        "DJANGO_SETTINGS_MODULE": "leaderboard.site.settings",
    }
    done = subprocess.run([sys.executable, "-c", PROBE], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    checked, answers = done.stdout.splitlines()
    assert checked == "System check identified no issues (0 silenced)."
    health, plain, secure, stranger = json.loads(answers)
    assert (health[0], plain[0], secure[0], stranger[0]) == (200, 301, 200, 400)
    assert plain[1]["Location"] == "https://board.example.org/sign-in/"
    assert secure[1]["Strict-Transport-Security"].startswith("max-age=31536000")
    assert "; Secure" in secure[2]


def test_no_secret_has_a_default(tmp_path):
    assert read_secrets(tmp_path) == dict.fromkeys(SECRETS, "")
    for name in "ab":
        create_home(tmp_path / name)
    made = [*read_secrets(tmp_path / "a").values(), *read_secrets(tmp_path / "b").values()]
    assert len(set(made)) == 2 * len(SECRETS)
