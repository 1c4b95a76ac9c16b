"""Fetch a file over HTTP within limits of time and size."""

import queue
import threading
import time
from pathlib import Path

import httpx

PROBE_SECONDS = 4.0
STALL_SECONDS = 30.0
TRANSFER_SECONDS = 1800.0


class FetchError(Exception):
    """The message is the cause alone; the caller knows the remedy."""


def probe(url: str) -> None:
    """Raise FetchError unless the server answers in time. Any status is an answer."""
    result: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def ask() -> None:
        try:
            httpx.head(url, timeout=PROBE_SECONDS)
        except Exception as error:  # A bad address or proxy setting raises outside HTTPError.
            result.put(_cause(error))
        else:
            result.put(None)

    # No socket timeout covers a name lookup. A daemon thread can be left behind, even at exit.
    threading.Thread(target=ask, daemon=True).start()
    try:
        cause = result.get(timeout=PROBE_SECONDS)
    except queue.Empty:
        cause = f"no answer within {PROBE_SECONDS:g} seconds"
    if cause:
        raise FetchError(cause)


def fetch(url: str, path: Path, *, max_bytes: int) -> None:
    probe(url)
    deadline = time.monotonic() + TRANSFER_SECONDS
    # Raw bytes are counted and kept, so that a content encoding cannot inflate past the limit.
    headers = {"Accept-Encoding": "identity"}
    try:
        with (
            httpx.stream(
                "GET", url, headers=headers, timeout=STALL_SECONDS, follow_redirects=True
            ) as response,
            path.open("wb") as file,
        ):
            if not response.is_success:
                raise FetchError(f"the server answered HTTP {response.status_code}")
            for chunk in response.iter_raw():
                if file.tell() + len(chunk) > max_bytes:
                    raise FetchError(f"it is over the limit of {max_bytes:,} bytes")
                if time.monotonic() > deadline:
                    raise FetchError(f"it took over {TRANSFER_SECONDS:g} seconds")
                file.write(chunk)
    except httpx.HTTPError as error:
        raise FetchError(_cause(error)) from error


def _cause(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
