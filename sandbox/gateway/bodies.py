"""Read the JSON object in an HTTP body, whoever sent it."""

from itertools import islice
from typing import Any

from benchmarks.errors import InputError
from benchmarks.formats.json_text import json_values


def parse_body(body: bytes) -> Any:
    """One JSON value of bounded depth that is safe to hash and store, or InputError."""
    try:
        values = list(islice(json_values(body.decode("utf-8-sig"), "The body"), 2))
    except UnicodeDecodeError as error:
        raise InputError("The body is not UTF-8 text.") from error
    if len(values) != 1:
        raise InputError("The body must hold one JSON object.")
    return values[0][1]
