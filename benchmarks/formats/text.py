"""Read a user's file as text, however their editor, shell or spreadsheet saved it."""

import codecs
import io
import os
import re
from pathlib import Path

from benchmarks.errors import InputError

MEGABYTE = 1_000_000
MAX_LINES = 2_000_000  # Above a spreadsheet's last row, down to which some export empty ones.

# UTF-32 comes first because its mark begins with that of UTF-16.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_BINARY_FORMATS = {
    b"PK\x03\x04": "a zip archive or a workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "a gzip archive",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
}
# Western text has a few accents among its letters; other scripts give runs of high bytes.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}")
_CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")


def read_bytes(path: Path, max_bytes: int, remedy: str = "Split it.") -> bytes:
    data = io.BytesIO()
    try:
        with path.open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size, str(path), max_bytes, remedy)
            # A pipe tells no size, and one read up to the limit would reserve all of that memory.
            while data.write(file.read(MEGABYTE)):
                check_size(data.tell(), str(path), max_bytes, remedy)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from error
    return data.getvalue()


def check_size(size: int, name: str, max_bytes: int, remedy: str = "Split it.") -> None:
    if size > max_bytes:
        raise InputError(f"{name}: is over the limit of {max_bytes / MEGABYTE:g} MB. {remedy}")


def check_count(count: int, name: str, most: int, things: str) -> None:
    if count > most:
        raise InputError(f"{name}: is over the limit of {most:,} {things}. Split it.")


def decode_text(data: bytes, name: str, *, allow_legacy: bool = False) -> str:
    """Unicode text with `\\n` line ends. `allow_legacy` admits Excel's Windows-1252 too."""
    for magic, kind in _BINARY_FORMATS.items():
        if data.startswith(magic):
            raise InputError(f"{name}: is {kind}, not text. Unpack it, or export it as UTF-8 text.")
    encoding = _unicode_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if not allow_legacy or encoding != "utf-8" or _NOT_WESTERN.search(data):
            line = data[: error.start].decode(encoding, "replace").count("\n") + 1
            raise InputError(
                f"{name}, line {line}: is not valid {encoding.upper()}. Save the file as UTF-8."
            ) from error
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    if "\0" in text:
        raise InputError(f"{name}: holds NUL bytes, so it is not text. Save it as UTF-8.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined have a mark at the start of each part; DOS ends a file with Ctrl-Z.
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff").removesuffix("\x1a")


def without_pasted_marks(text: str, name: str) -> str:
    """Without the code fences of a chat and the colours of a terminal. Lines keep their numbers."""
    check_count(text.count("\n"), name, MAX_LINES, "lines")
    return _COLOUR.sub("", _CODE_FENCE.sub("", text))


def _unicode_encoding(data: bytes) -> str:
    for marks, encoding in _MARKS:
        if data.startswith(marks):
            return encoding
    head = data[:200]
    if head[1::2].count(0) > len(head) / 4:
        return "utf-16-le"
    if head[::2].count(0) > len(head) / 4:
        return "utf-16-be"
    return "utf-8"
