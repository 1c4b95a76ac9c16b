import io
import json
import logging
from logging.config import DictConfigurator

import pytest
from celery import current_app

from leaderboard.site.logs import LOGGING
from submissions.models import Run

logger = logging.getLogger("test")
HIDDEN = "the label is step 3"


@pytest.fixture
def lines(monkeypatch):
    handler = logging.StreamHandler(stream := io.StringIO())
    formatter = dict(LOGGING["formatters"]["json"])
    handler.setFormatter(DictConfigurator({}).configure_formatter(formatter))
    logging.root.addHandler(handler)
    yield lambda: [json.loads(line) for line in stream.getvalue().splitlines()]
    logging.root.removeHandler(handler)


def test_a_line_names_its_task_and_run(lines):
    @current_app.task(name="tests.logs")
    def task():
        logger.error("%s will resume: %s", Run(pk=7, submission_id=3), OSError("No space left"))

    task.apply(task_id="abc")
    [line] = lines()
    assert line.pop("time") and line.pop("process")
    assert line == {
        "level": "ERROR",
        "logger": "test",
        "message": "run 7 will resume: OSError: No space left",
        "task": "tests.logs",
        "task_id": "abc",
        "run": 7,
        "submission": 3,
    }


def test_a_bug_is_located_but_not_quoted(lines):
    @current_app.task(name="tests.fails")
    def fails():
        try:
            {}[HIDDEN]
        except KeyError as error:
            logger.error("It failed: %s", error)
            raise ValueError(HIDDEN) from error

    fails.apply()
    first, second = lines()
    assert first["message"] == "It failed: KeyError"
    assert "in fails" in second["traceback"] and second["traceback"].endswith("ValueError")
    assert HIDDEN not in str(lines())


def test_secrets_are_masked(lines, settings, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    logger.error("%s sk-0123456789 redis://:p@ss@host/0", settings.CAUSAL_SEED)
    assert lines()[0]["message"] == "[secret] [secret] redis://:[secret]@host/0"


def test_a_failed_request_is_logged_without_its_token(lines, client):
    client.raise_request_exception = False
    assert client.get("/invitations/planted-token/").status_code == 500  # No database here.
    assert lines()[0]["route"] == "/invitations/<slug:token>/"
    assert "planted-token" not in str(lines())
