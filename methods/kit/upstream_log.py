"""Read the text logs that Who&When's scripts, and the methods built on them, print.

Prediction for 20.json:
Agent Name: WebSurfer
Step Number: 4
Reason for Mistake: ...
"""

from __future__ import annotations

import re
from dataclasses import dataclass

# What models and spreadsheets write in place of an agent.
NO_ANSWER = frozenset({"", "-", "none", "null", "n/a", "#n/a", "na", "nan"})

# A file name may follow a logger's prefix. Any other id must start its line and hold no space,
# which keeps out progress lines such as `LLM Prediction for segment 0-5: lower half`.
_HEADING = re.compile(
    r"Prediction for[ \t]{1,20}[*`]{0,8}([^:\n*`]{1,300}\.json)[*`]{0,8}[ \t]?:"
    r"|^[ \t#*]{0,20}Prediction for[ \t]+[*`]*([^\s:*`]{1,300})[*`]*:",
    re.IGNORECASE | re.MULTILINE,
)
_NEXT_FILE = re.compile(r"^--- Analyzing File", re.MULTILINE)
_RULE = re.compile(r"^(={20}|-{20})", re.MULTILINE)
_FIELD = re.compile(
    r"(?<![^\W_])(?:(?P<agent>agent[ _\xa0]name)|(?P<step>step[ _\xa0]number)"
    r"|(?P<reason>reason(?: for (?:the )?mistake| provided by LLM)?))"
    r"[*_`\"' \t\xa0]{0,8}[:：][*_]{0,3}",
    re.IGNORECASE,
)
_STEP = re.compile(r"[(\[]?(?:step\s*)?#?([0-9]{1,18})(?:\.0+)?(?![0-9])(.*)", re.IGNORECASE)
_SECOND_NUMBER = re.compile(r"\s*(?:[-–/,.&]|or|and|to)\s*[0-9]+\s*(?:$|[(),.])", re.IGNORECASE)
_DECORATION = "*_`\"'“”‘’,;.| \t\r\xa0"
_MAX_VALUE_LENGTH = 500


@dataclass(frozen=True)
class Answer:
    """What could be read. A part that is absent or unreadable is None."""

    agent: str | None
    step: int | None
    reason: str | None


@dataclass(frozen=True)
class Block:
    id: str
    text: str
    line: int


@dataclass(frozen=True)
class LogEntry:
    id: str  # As the log has it, such as `20.json`.
    agent: str | None
    step: int | None
    reason: str | None
    line: int


def read_log(text: str) -> list[LogEntry]:
    """One entry for each `Prediction for ID:` heading, in order, repeats included."""
    answers = ((block, read_answer(block.text)) for block in split_log(text))
    return [LogEntry(b.id, a.agent, a.step, a.reason, b.line) for b, a in answers]


def split_log(text: str) -> list[Block]:
    """The text under each heading, up to where work on the next file starts."""
    headings = list(_HEADING.finditer(text))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    blocks, line, position = [], 1, 0
    for heading, end in zip(headings, ends):
        line += text.count("\n", position, heading.start())
        position = heading.start()
        body = _NEXT_FILE.split(text[heading.end() : end], maxsplit=1)[0]
        blocks.append(Block((heading[1] or heading[2]).strip(), body, line))
    return blocks


def read_answer(text: str) -> Answer:
    """Read one answer, through any Markdown. The first mention of each field counts."""
    text = text.rpartition("</think>")[2]  # A reasoning model's drafts are not its answer.
    values: dict[str | None, str] = {}
    for field in _FIELD.finditer(text):
        if field.lastgroup not in values:
            following = _FIELD.search(text, field.end())
            values[field.lastgroup] = text[field.end() : following.start() if following else None]
    return Answer(
        agent=_agent(_first_line(values.get("agent", ""))),
        step=_step(_first_line(values.get("step", ""))),
        reason=_RULE.split(values.get("reason", ""), maxsplit=1)[0].strip() or None,
    )


def _first_line(value: str) -> str:
    value = _RULE.split(value, maxsplit=1)[0].lstrip(_DECORATION + "\n")
    line = value[:_MAX_VALUE_LENGTH].partition("\n")[0]
    return line.replace("**", "").replace("`", "").replace("\\_", "_").strip(_DECORATION)


def _agent(value: str) -> str | None:
    if value[:1] + value[-1:] in ("()", "[]"):
        value = value[1:-1]
    name = re.split(r"\s[-–—]\s", value, maxsplit=1)[0].strip(_DECORATION)
    return None if name.casefold() in NO_ANSWER else name


def _step(value: str) -> int | None:
    """A remark may follow the number, but `3 or 4` and `3-5` name no one step."""
    match = _STEP.match(value)
    return int(match[1]) if match and not _SECOND_NUMBER.match(match[2]) else None
