"""Canonical JSON and the digests made from it."""

import hashlib
import hmac
import json
from typing import Any

JsonObject = dict[str, Any]


def canonical_json(value: object) -> str:
    """Equal values give equal text. It is ASCII, so any database can hold any string."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def digest_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def digest(value: object) -> str:
    return digest_text(canonical_json(value))


def keyed_digest(key: str, value: object) -> str:
    """A digest that cannot be used to test guesses at `value` without the key."""
    return hmac.new(key.encode(), canonical_json(value).encode(), "sha256").hexdigest()
