"""Name the wall that a failed method ran into."""

import re
import signal
from contextlib import suppress

from sandbox.instances import Condition
from sandbox.outcomes import ErrorKind

TAIL_LINES = 15

# The kernel tells only the method that it refused a call, so the method's last words must do.
SIGNS = {
    ErrorKind.READ_ONLY: r"read-only file ?system|\bEROFS\b|attempt to write a readonly database",
    ErrorKind.SCRATCH_FULL: r"no space left on device|\bENOSPC\b",
    ErrorKind.TOO_MANY_PROCESSES: (
        r"can(no|')t fork|fork: (retry|resource temporarily)|can't start new thread"
        r"|BlockingIOError: \[Errno 11\]|pthread_create.*(failed|unavailable)|spawn.* EAGAIN"
        r"|unable to create (new )?native thread|thread creation failed"
    ),
    ErrorKind.NO_NETWORK: (
        r"network (is )?unreachable|connection refused|failure in name resolution|bad address '"
        r"|name or service not known|could(n't| not) (resolve|connect to)|failed to resolve"
        r"|\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED)\b|UnknownHostException|gaierror"
        r"|ConnectError|APIConnectionError|LocalEntryNotFoundError|max retries exceeded with url"
    ),
    ErrorKind.OUT_OF_MEMORY: r"\b(OutOf)?MemoryError\b|out of memory|cannot allocate memory",
}
PATTERNS = {kind: re.compile(sign, re.IGNORECASE) for kind, sign in SIGNS.items()}
# A method goes on trying at these walls, and so hangs or floods its log.
RETRIED = (ErrorKind.NO_NETWORK, ErrorKind.TOO_MANY_PROCESSES)


def diagnose(
    symptom: ErrorKind, detail: str, condition: Condition, log: str, *, sandboxed: bool
) -> tuple[ErrorKind, str]:
    """The kind of a failure, and a sentence on it."""
    if symptom is ErrorKind.CRASH:
        detail = _describe_exit(condition.exit_code)
    if condition.out_of_memory:
        return ErrorKind.OUT_OF_MEMORY, "a process was killed at the memory limit"
    if symptom is ErrorKind.MALFORMED_REPLY or not sandboxed:
        return symptom, detail
    if condition.out_of_processes:
        return ErrorKind.TOO_MANY_PROCESSES, f"{detail}, with every allowed process in use"
    kinds = tuple(PATTERNS) if symptom is ErrorKind.CRASH else RETRIED
    for line in reversed(log.splitlines()[-TAIL_LINES:]):
        # An echoed trace is full of other programs' errors.
        if re.search(r"""["']task["']: """, line):
            continue
        for kind in kinds:
            if PATTERNS[kind].search(line[-1000:]):
                return kind, f"{detail}, after: {line.strip():.300}"
    return symptom, detail


def _describe_exit(code: int | None) -> str:
    with suppress(ValueError):
        if code is not None and code > 128:
            return f"the method was ended by {signal.Signals(code - 128).name} before it replied"
    return f"the method exited with status {code} before it replied"
