"""Write a request as a method reads it: one line of ASCII, spaced as `json.dumps` does.

The standard library's encoder would take a third of a quick method's run.
"""

import codecs
import json

import msgspec

from benchmarks.hashing import JsonObject

_ESCAPE = "blameboard.json"


def write_line(request: JsonObject) -> bytes:
    spaced = msgspec.json.format(msgspec.json.encode(request), indent=0)
    return spaced.decode().encode("ascii", _ESCAPE) + b"\n"


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end]).strip('"'), error.end


codecs.register_error(_ESCAPE, _escape)
