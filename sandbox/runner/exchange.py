"""One item's requests and replies, within its limits of time and output."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

from benchmarks.hashing import JsonObject
from benchmarks.tracks.base import MalformedReply
from sandbox.launchers.base import STDOUT, Output, StartedMethod
from sandbox.limits import Limits
from sandbox.outcomes import ErrorKind, Job, Log
from sandbox.runner.feeds import LogFeed
from sandbox.runner.replies import Dialogue, explain_wait, find_botched_reply, parse_object
from sandbox.runner.request_lines import write_line

POLL_SECONDS = 0.1  # How often `checkpoint` is called while nothing arrives.
# What looks like a botched reply may be a log line, so it counts only after a silence.
SILENCE_SECONDS = 1.5
NOTE_SECONDS = 5.0  # Without a line of output, before a watcher is told what is awaited.
RECENT_LINES = 20
MAX_BATCH = 1000
MAX_LINGER_SECONDS = 0.02


class ItemFailed(Exception):
    def __init__(self, kind: ErrorKind, detail: str = "") -> None:
        self.kind = kind
        self.detail = detail


@dataclass
class Session:
    """A started method, and what carries over from one item to the next."""

    started: StartedMethod
    answered: set[str] = field(default_factory=set)
    has_replied: bool = False
    unfinished_line: bytearray = field(default_factory=bytearray)
    logged_last_time: bool = False
    notes: set[str] = field(default_factory=set)  # Each is told once.


class Exchange:
    """`waited` gives the seconds so far that do not count against the item."""

    def __init__(
        self,
        session: Session,
        dialogue: Dialogue,
        limits: Limits,
        waited: Callable[[], float],
        feed: LogFeed,
        upcoming: Iterable[Job] = (),
    ) -> None:
        self._upcoming = upcoming
        self._batch: list[JsonObject] | None = None  # The requests that it was shown ahead.
        self._is_batch_due = False
        self._waited = waited
        self._feed = feed
        self.log = Log()
        self.dialogue = dialogue
        self._session = session
        self._limits = limits
        self._output_bytes = 0
        self._logged = False
        self._recent: deque[str] = deque(maxlen=RECENT_LINES)
        self._complaint: str | None = None

    def run(self, checkpoint: Callable[[], None], meanwhile: Callable[[], None]) -> JsonObject:
        """The item's prediction, or ItemFailed.

        `checkpoint` raises to end the wait. `meanwhile` is work to do while the method thinks.
        """
        began = time.monotonic()
        deadline = began + self._limits.item_seconds
        while self.dialogue.prediction is None:
            if self._is_batch_due:
                deadline += self._limits.item_seconds * self._send_batch()
            else:
                self._session.started.send(self.dialogue.line)
            meanwhile()
            if self._session.has_replied:
                self._await_reply(deadline, checkpoint)
            else:
                self._await_reply(deadline + self._limits.startup_seconds, checkpoint)
                starting = max(0.0, time.monotonic() - began - self._waited())
                deadline += min(starting, self._limits.startup_seconds)
                self._session.has_replied = True
        self._session.answered.add(self.dialogue.id)
        self._linger(time.monotonic() - began)
        self._feed.tell_all()
        return self.dialogue.prediction

    def abandon(self) -> str:
        """The log, with the line that the method had not finished."""
        self._write_log(bytes(self._session.unfinished_line))
        self._feed.tell_all()
        self._session.unfinished_line.clear()
        return self.log.text()

    def _send_batch(self) -> int:
        """Show the method its coming items, whose time and output it may use now. Counts them."""
        self._is_batch_due = False
        self._batch = [Dialogue(job).request for job in islice(self._upcoming, MAX_BATCH)]
        self._session.started.send(write_line({"id": self.dialogue.id, "batch": self._batch}))
        return len(self._batch)

    def _await_reply(self, deadline: float, checkpoint: Callable[[], None]) -> None:
        self._recent.clear()
        self._complaint = None
        review_at, note_at = math.inf, self._clock() + NOTE_SECONDS
        while (now := self._clock()) < deadline:
            output = self._session.started.receive(min(POLL_SECONDS, deadline - now))
            if output is None:
                # The last line needs no newline.
                if self._session.unfinished_line and self._take([(STDOUT, b"\n")], waiting=True):
                    return
                self._review()
                raise ItemFailed(ErrorKind.CRASH)
            if output:
                self._count(output)
                if self._take(output, waiting=True):
                    return
                self._feed.tell_whole_lines()
                review_at = self._clock() + SILENCE_SECONDS
                if any(stream == STDOUT for stream, _ in output):
                    note_at = self._clock() + NOTE_SECONDS
            elif now >= review_at:
                self._feed.tell_all()
                self._review()
                review_at = math.inf
            if now >= note_at:
                self._note_wait()
                note_at = math.inf
            checkpoint()
        self._review()
        limit = f"{self._limits.item_seconds:g} s"
        if self._session.has_replied:
            raise ItemFailed(ErrorKind.TIMEOUT, f"no reply within {limit}")
        limit += f" and the {self._limits.startup_seconds:g} s allowed for starting"
        raise ItemFailed(ErrorKind.STARTUP_TIMEOUT, f"no first reply within {limit}")

    def _clock(self) -> float:
        """Read the method's own time. One that waits for a model is not silent or late."""
        return time.monotonic() - self._waited()

    def _write_log(self, data: bytes) -> None:
        self.log.add(data)
        self._feed.add(data)

    def _note_wait(self) -> None:
        """Tell a watcher why the wait goes on. The item does not fail: the line may be a log's."""
        lines = [line.strip() for line in self._last_lines() if line.strip()]
        note = explain_wait(lines, has_replied=self._session.has_replied)
        if note and note not in self._session.notes:
            self._session.notes.add(note)
            self._feed.note(f"{note} It was: {lines[-1]:.200}" if lines else note)

    def _last_lines(self) -> list[str]:
        return [*self._recent, _decoded(bytes(self._session.unfinished_line))]

    def _count(self, output: Output) -> None:
        self._output_bytes += sum(len(data) for _, data in output)
        if self._output_bytes > self._limits.output_kb * 1024 * (1 + len(self._batch or ())):
            self._take(output, waiting=False)
            detail = f"more than {self._limits.output_kb:,} KB of output for one item"
            raise ItemFailed(ErrorKind.TOO_MUCH_OUTPUT, detail)

    def _take(self, output: Output, *, waiting: bool) -> bool:
        """Sort output into the reply and the log, and say whether the reply came."""
        replied = False
        for stream, data in output:
            if stream != STDOUT:
                self._write_log(data)
                self._logged = True
                continue
            for line in self._finished_lines(data):
                if waiting and not replied and self._accept(_decoded(line)):
                    replied = True
                else:
                    self._write_log(line + b"\n")
        return replied

    def _finished_lines(self, data: bytes) -> list[bytes]:
        *lines, rest = data.split(b"\n")
        unfinished = self._session.unfinished_line
        if lines and unfinished:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
        unfinished += rest
        return lines

    def _accept(self, line: str) -> bool:
        value = parse_object(line)
        sender = value.get("id") if value else None
        if value is None or sender != self.dialogue.id:
            if not (isinstance(sender, str) and sender in self._session.answered):
                self._recent.append(line)
            return False
        if value == self.dialogue.request:
            return False
        asks_for_batch = value.keys() == {"id", "batch"} and value["batch"] is True
        if asks_for_batch and self._batch is None and self.dialogue.request["task"] == "attribute":
            self._is_batch_due = True
            return True
        try:
            self.dialogue.accept(value)
        except MalformedReply as error:
            if not self.dialogue.is_chatter(value):
                self._complaint = str(error)
            return False
        return True

    def _review(self) -> None:
        complaint = self._complaint or find_botched_reply(
            self._last_lines(), self.dialogue, has_replied=self._session.has_replied
        )
        if complaint:
            raise ItemFailed(ErrorKind.MALFORMED_REPLY, complaint)

    def _linger(self, elapsed: float) -> None:
        """Collect a log line that the reply overtook: an engine copies the two streams apart."""
        seconds = min(elapsed / 50, MAX_LINGER_SECONDS)
        if self._session.logged_last_time and not self._logged:
            seconds = MAX_LINGER_SECONDS / 4
        if seconds < 0.001:  # A selector would round it up to the time of many quick items.
            seconds = 0
        if (seconds or self._logged) and (output := self._session.started.receive(seconds)):
            self._take(output, waiting=False)
        self._session.logged_last_time = self._logged


def _decoded(line: bytes) -> str:
    return line.decode("utf-8-sig", "replace")  # A stray byte must not lose an answer.
