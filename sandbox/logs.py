"""An item's log: bounded, and safe to store."""

import re

HEAD_BYTES = 16 * 1024
TAIL_BYTES = 48 * 1024
UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL refuses NUL, and UTF-8 lone surrogates.


def storable(text: str) -> str:
    return text if text.isprintable() else UNSTORABLE.sub("\ufffd", text)


class Log:
    """Keeps the start and the end, where the cause of a failure is."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._dropped = 0

    def add(self, data: bytes) -> None:
        self._data += data
        if (excess := len(self._data) - HEAD_BYTES - TAIL_BYTES) > 0:
            del self._data[HEAD_BYTES : HEAD_BYTES + excess]
            self._dropped += excess

    def text(self) -> str:
        if not self._data:
            return ""
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        data = self._data[:HEAD_BYTES] + gap + self._data[HEAD_BYTES:]
        return storable(data.decode(errors="replace"))
