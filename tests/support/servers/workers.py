"""A worker whose methods are functions, for tests of all that surrounds the runner."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from sandbox.launchers.base import STDOUT, Condition
from sandbox.limits import Limits
from submissions.runs import execution, leases
from submissions.status.status import describe_submission
from submissions.status.visibility import visible_submissions


def always(agent="Bob", step=1):
    return lambda request: {"agent": agent, "step": step}


@dataclass
class FunctionLauncher:
    """Replies with what `method` returns for each request."""

    method: Any
    limits: Limits = field(default_factory=Limits)
    sandboxed: bool = True

    def start(self):
        self.output = []
        return self

    def send(self, data):
        request = json.loads(data)
        reply = {"id": request["id"], **self.method(request)}
        self.output.append((STDOUT, json.dumps(reply).encode() + b"\n"))

    def receive(self, seconds):
        output, self.output = self.output, []
        return output

    def examine(self):
        return Condition()

    def stop(self):
        pass


@contextmanager
def launching(launcher):
    with patch.object(execution, "launcher_for", lambda run, client: launcher):
        yield


def work(method=None, runs=100):
    """Execute up to `runs` runs. Needs `django_db(transaction=True)`, as a worker has threads."""
    with launching(FunctionLauncher(method or always())):
        while runs and (run := leases.claim(has_engine=True)):
            execution.execute(run, None)
            runs -= 1


def report_of(submission):
    """What its team is told."""
    return describe_submission(visible_submissions(submission.created_by).get(pk=submission.pk))
