"""Tell a reply from a log line, and both from a reply that went wrong."""

import ast
import json
import math
import re
import warnings
from collections.abc import Sequence
from typing import Any

from benchmarks.hashing import JsonObject
from benchmarks.tracks import Conversation
from benchmarks.tracks.base import MalformedReply
from sandbox.outcomes import Job, storable
from sandbox.runner.request_lines import write_line

MAX_DEPTH = 32
MAX_LITERAL_LENGTH = 20_000
LOG_KEYS = frozenset({"level", "levelname", "severity", "event", "log", "msg", "message"})


class Dialogue:
    """A job's conversation, which a line that turns out to be no reply does not spoil."""

    def __init__(self, job: Job) -> None:
        self.id = job.id
        self.replies: list[JsonObject] = []
        self.prediction: JsonObject | None = None
        self._job = job
        self._conversation = job.converse()
        self._advance(None)

    def accept(self, reply: JsonObject) -> None:
        """Go on to the next request or the prediction, or raise MalformedReply and stay."""
        reply = _checked(reply)
        try:
            self._advance(reply)
        except MalformedReply:
            self._conversation = self._replayed()
            raise
        self.replies.append(reply)

    def would_accept(self, reply: JsonObject) -> bool:
        try:
            self._replayed().send(_checked({**reply, "id": self.id}))
        except MalformedReply:
            return False
        except StopIteration:
            pass
        return True

    def is_chatter(self, value: JsonObject) -> bool:
        """Whether an object looks like a log record, or like the request or a part of it."""
        keys, asked = value.keys() - {"id"}, self.request.keys() - {"id"}
        return bool(keys & LOG_KEYS) or (bool(keys) and (keys <= asked or keys >= asked))

    def _advance(self, reply: Any) -> None:
        try:
            self.request: JsonObject = {"id": self.id, **self._conversation.send(reply)}
        except StopIteration as end:
            self.prediction = end.value
        else:
            self.line = write_line(self.request)

    def _replayed(self) -> Conversation:
        conversation = self._job.converse()
        next(conversation)
        for reply in self.replies:
            conversation.send(reply)
        return conversation


def parse_object(line: str) -> JsonObject | None:
    if not line.lstrip().startswith("{"):
        return None
    try:
        value: JsonObject = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value


def find_botched_reply(
    lines: Sequence[str], dialogue: Dialogue, *, has_replied: bool = False
) -> str | None:
    """Say what is wrong with the last of these output lines that was evidently meant as the reply.

    A method that `has_replied` knows the protocol, so what is far from it is taken as its log.
    """
    for index in reversed(range(len(lines))):
        line, following = lines[index].strip(), lines[index + 1 :]
        if "{" not in line:
            continue
        fault = _fault(line, following, dialogue)
        if not (fault or has_replied) and lines[index].startswith("{"):
            fault = _double_fault(line, following, dialogue)
        if fault:
            return f"{fault}: {line:.200}"
    return None


def explain_wait(lines: Sequence[str], *, has_replied: bool) -> str | None:
    """Say why these lines of output are no reply, where the method's author may think them one."""
    if lines and (not has_replied or lines[-1].startswith("{")):
        return (
            'No reply yet. A reply is one JSON object on one line, with the request\'s "id" and '
            "the task's keys, so the last line of standard output counts as log."
        )
    if has_replied:
        return None
    return (
        "No reply yet, and nothing on standard output. Unless the method is still at work: read "
        "the input a line at a time, print each reply to standard output, and flush."
    )


def _double_fault(line: str, following: Sequence[str], dialogue: Dialogue) -> str | None:
    """Recognise an answer that is no line of JSON, and lacks the request's id as well."""
    value = _salvage(line, following)
    if value is None or value.keys() & LOG_KEYS or not dialogue.would_accept(value):
        return None
    if value.get("id") == dialogue.id:
        return None
    return (
        "the reply must be JSON, with double quotes, alone on one line (in Python, print "
        'json.dumps(reply)), and must have the request\'s "id"'
    )


def _fault(line: str, following: Sequence[str], dialogue: Dialogue) -> str | None:
    if (value := parse_object(line)) is not None:
        if value == dialogue.request or value.keys() & LOG_KEYS:
            return None
        if not dialogue.would_accept(value):
            return None
        if "id" not in value:
            return 'the reply has no "id" (copy it from the request)'
        if value["id"] != dialogue.id:
            return f'the reply\'s "id" is not the request\'s, "{dialogue.id}"'
        return "the reply does not end with a newline"
    text = line[line.index("{") :]
    if (value := _salvage(text, following)) is not None:
        meant = value.get("id") == dialogue.id and value != dialogue.request
        if meant and dialogue.would_accept(value):
            return "the reply must be JSON, with double quotes, alone on one line"
        return None
    # What is left is not JSON at all. A shortened echo of the request goes on as the request does.
    start = re.match(rf"""\{{\s*["']?id["']?\s*:\s*["']?{re.escape(dialogue.id)}\W*(\w*)""", line)
    if start and not any(key.startswith(start[1]) for key in (*dialogue.request, *LOG_KEYS)):
        return "the reply is not valid JSON, or is nested too deeply"
    return None


def _salvage(text: str, following: Sequence[str]) -> JsonObject | None:
    """Read an object that is spread over lines, has text around it, or is written as Python's."""
    lines = [text, *following]
    value: Any
    try:
        value, _ = json.JSONDecoder().raw_decode("\n".join(lines))
    except (ValueError, RecursionError):
        last = next((n for n, line in enumerate(lines) if line.rstrip().endswith("}")), 0)
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval("\n".join(lines[: last + 1])[:MAX_LITERAL_LENGTH])
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, OverflowError):
            return None
    return value if isinstance(value, dict) else None


def _checked(value: Any, depth: int = 0) -> Any:
    """A copy that any JSON encoder and database takes."""
    if isinstance(value, str):
        return storable(value)
    if depth > MAX_DEPTH:
        raise MalformedReply(f"the reply is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        return {storable(str(key)): _checked(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list):
        return [_checked(each, depth + 1) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise MalformedReply(f"the reply holds {value}, which JSON does not allow (send null)")
    if isinstance(value, int) and value.bit_length() > 63:
        raise MalformedReply("the reply holds a whole number of more than 64 bits")
    return value
