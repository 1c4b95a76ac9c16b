"""Running an instance's processes together: when one ends, all do."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from enum import StrEnum
from multiprocessing.process import BaseProcess
from typing import Self

from benchmarks.errors import InputError
from leaderboard.operations.children import start_module

logger = logging.getLogger(__name__)

STOP_SECONDS = 20
# Past Caddy's two minutes. If the server closes first, a request sent in that instant is lost.
IDLE_CONNECTION_SECONDS = 130
CELERY = ("celery", "--quiet", "--app=leaderboard.site.celery")


def use_port(host: str, port: int) -> int:
    """Check that the port is free (0: any), and let links name it unless a URL is set."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            port = int(probe.getsockname()[1])
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"Cannot listen on {host}:{port} ({cause}). Try another --port.") from None
    name = "127.0.0.1" if host in ("0.0.0.0", "::") else host
    os.environ["BLAMEBOARD_DEFAULT_URL"] = f"http://{_authority(name, port)}"
    return port


def _authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Queue(StrEnum):
    """The work that any host may take."""

    SANDBOX = "sandbox"
    JUDGE = "judge"
    AUDIT = "audit"
    PLAY = "play"


class Services:
    """A worker for each of `queues`; with `web`, the web server, the pipeline and mail too."""

    def __init__(
        self, *, web: tuple[str, int] | None, slots: int, queues: Collection[Queue] = tuple(Queue)
    ) -> None:
        self._web, self._slots, self._queues = web, slots, queues
        self._children: dict[str, BaseProcess] = {}
        self._patient: set[str] = set()
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        from leaderboard.site.celery import CONTROL_QUEUE, MAIL_QUEUE
        from leaderboard.site.embedded_broker import prepare_broker

        prepare_broker()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: sys.exit(0))
        try:
            for queue in dict.fromkeys(self._queues):
                name = f"{queue} worker"
                self._start_worker(name, queue, self._slots if queue is Queue.SANDBOX else 1)
                self._patient.add(name)
            if self._web:
                self._start_worker("pipeline's worker", CONTROL_QUEUE, 1)
                self._start_worker("mail worker", MAIL_QUEUE, 1)
                # Not embedded in a worker, which leaves it behind when stopped early.
                self._start("scheduler", *CELERY, "beat", "--scheduler=celery.beat.Scheduler")
                self._start_web(*self._web)
            if Queue.SANDBOX in self._queues:  # Last, as a process with threads must not fork.
                threading.Thread(target=self._keep_up, daemon=True).start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        for name, child in self._children.items():
            # At SIGTERM these would finish their work, which may take hours. It can be resumed.
            is_patient = name in self._patient
            if child.pid and child.is_alive():
                os.kill(child.pid, signal.SIGQUIT if is_patient else signal.SIGTERM)
        deadline = time.monotonic() + STOP_SECONDS
        for child in self._children.values():
            # Not `join`, which would wait for the child's own children too.
            while child.is_alive() and time.monotonic() < deadline:
                time.sleep(0.05)
            child.kill()

    def watch(self, until: Callable[[], bool] = lambda: False) -> None:
        while not until():
            for name, child in self._children.items():
                if not child.is_alive():
                    sys.exit(f"The {name} stopped (exit {child.exitcode}), so the rest stop too.")
            time.sleep(0.2)

    def _start(self, name: str, *arguments: str) -> None:
        self._children[name] = start_module(*arguments)

    def _start_worker(self, name: str, queue: str, slots: int) -> None:
        self._start(
            name,
            *(*CELERY, "worker"),
            *(f"--queues={queue}", f"--concurrency={slots}", f"--hostname={queue}@%h"),
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        )

    def _start_web(self, host: str, port: int) -> None:
        self._start(
            "web server",
            *("gunicorn", "leaderboard.site.wsgi", f"--bind={_authority(host, port)}"),
            # Threads, so that a slow upload neither blocks readers nor is timed out.
            *("--worker-class=gthread", "--workers=2", "--threads=8"),
            f"--keep-alive={IDLE_CONNECTION_SECONDS}",
            *("--preload", "--graceful-timeout=2", "--log-level=warning"),
        )

        def listens() -> bool:
            with suppress(OSError), socket.create_connection((host, port), timeout=1):
                return True
            return False

        self.watch(until=listens)

    def _keep_up(self) -> None:
        from django.conf import settings
        from django.db import connection

        from submissions.runs.upkeep import keep_up

        while True:
            try:
                keep_up()
            except Exception:
                logger.exception("The worker's upkeep failed, and will be tried again.")
            connection.close()
            if self._stopping.wait(min(settings.LEASE_SECONDS / 2, 5)):
                return
