"""Taking this host's secrets out of text that is about to be shown."""

import os
import re
from collections.abc import Iterable

MASK = "[secret]"
SHORTEST_SECRET = 8  # Shorter values are placeholders, and occur in ordinary words.
_SECRET_VARIABLE = re.compile(r"(KEY|SECRET|PASSWORD|TOKEN|CAUSAL_SEED)$")
_LOGIN = re.compile(r"(?<=://)([^\s:/@]*):\S+(?=@)")


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Without `secrets`, the passwords in addresses, and variables that are named as secrets."""
    known = {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
    for secret in sorted(known.union(secrets), key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return _LOGIN.sub(rf"\1:{MASK}", text)
