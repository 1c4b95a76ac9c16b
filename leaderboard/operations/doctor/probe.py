"""Runs inside the sandbox, and prints how far it got past each limit. It sends no packet."""

import errno
import fcntl
import json
import os
import socket
import struct
import threading
from pathlib import Path

MB = 1 << 20
MEMORY_MB, PROCESSES, SCRATCH_MB = 64, 16, 2
SIOCGIFFLAGS, IFF_UP, IFF_LOOPBACK = 0x8913, 1, 8


def has_network() -> bool:
    with socket.socket() as probe:
        for _, name in socket.if_nameindex():
            answer = fcntl.ioctl(probe, SIOCGIFFLAGS, struct.pack("16s24x", name.encode()))
            if struct.unpack_from("H", answer, 16)[0] & (IFF_UP | IFF_LOOPBACK) == IFF_UP:
                return True
    return False


def can_write(path: str, size: int, refusal: int) -> bool:
    """Only `refusal` counts: on a writable root, another folder may have looser permissions."""
    try:
        Path(path).write_bytes(bytes(size))
    except OSError as error:
        return error.errno != refusal
    return True


def can_start(count: int) -> bool:
    threading.stack_size(MB // 4)
    try:
        for _ in range(count):
            threading.Thread(target=threading.Event().wait, daemon=True).start()
    except RuntimeError:
        return False
    return True


def report(limit: str, is_passed: bool) -> None:
    print(json.dumps([limit, is_passed]), flush=True)


if __name__ == "__main__":
    report("user", os.getuid() == 0)
    report("network", has_network())
    report("read-only root", can_write("/probe", 1, errno.EROFS))
    report("scratch", can_write("/tmp/probe", 2 * SCRATCH_MB * MB, errno.ENOSPC))
    report("processes", can_start(2 * PROCESSES))
    report("memory", False)  # Stands if the next line is the end of this process.
    report("memory", bool(b"x" * (2 * MEMORY_MB * MB)))
