"""Private Docker, PostgreSQL and Redis servers, each in a folder of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import docker


class Unavailable(Exception):
    """A program or data set that a test needs is not on this machine."""


def program(name, *folders):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)])
    if found := shutil.which(name, path=path):
        return found
    raise Unavailable(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=30, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what} after {seconds} s")
        time.sleep(0.05)
    return result


def answers(address):
    family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


@contextmanager
def short_folder():
    # Not pytest's folder: a socket's path may have about 100 characters.
    folder = Path(tempfile.mkdtemp(prefix="bb", dir="/tmp"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def daemon(argv, log, ready, stop_signal=15, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(
            list(map(str, argv)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        wait_for(lambda: process.poll() is not None or ready(), 90, argv[0])
        if process.poll() is not None:
            raise Unavailable(f"{argv[0]} would not start: {log.read_text()[-1000:]}")
        yield process
    finally:
        process.send_signal(stop_signal)
        try:
            process.wait(40)
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def docker_engine():
    """Yield the engine's address. It has no bridge and leaves the host's firewall alone."""
    if own := os.environ.get("BLAMEBOARD_TEST_ENGINE"):
        yield own
        return
    dockerd = program("dockerd")
    if os.geteuid() != 0:
        raise Unavailable("a private Docker engine needs root; or set BLAMEBOARD_TEST_ENGINE")
    with short_folder() as folder:
        (folder / "daemon.json").write_text("{}")
        address = f"unix://{folder}/docker.sock"
        argv = [
            *(dockerd, "--config-file", folder / "daemon.json", "-H", address),
            *("--data-root", folder / "data", "--exec-root", folder / "exec"),
            *("--pidfile", folder / "pid", "--bridge=none", "--iptables=false"),
            *("--ip6tables=false", "--ip-forward=false", "--ip-masq=false"),
        ]
        with daemon(argv, folder / "log", lambda: answers(f"{folder}/docker.sock"), cwd=folder):
            docker.DockerClient(address).ping()
            yield address
        # The engine leaves its default network namespace mounted.
        subprocess.run(["umount", folder / "exec/netns/default"], capture_output=True)


@contextmanager
def postgresql():
    """Yield the URL of an empty database."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(program("initdb", *folders)).resolve()
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with short_folder() as folder:
        if user:
            shutil.chown(folder, **user)
        data, port = folder / "data", free_port()
        argv = [initdb, "-D", data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(argv, check=True, capture_output=True, cwd=folder, **user)
        argv = [initdb.with_name("postgres"), "-D", data, "-k", folder, "-F"]
        argv += ["-h", "127.0.0.1", "-p", port]
        is_ready = [initdb.with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]

        def ready():
            return subprocess.run(is_ready).returncode == 0

        with daemon(argv, folder / "log", ready, stop_signal=2, cwd=folder, **user):
            yield f"postgres://test@127.0.0.1:{port}/postgres"


@contextmanager
def redis():
    server, port = program("redis-server"), free_port()
    with short_folder() as folder:
        argv = [server, "--bind", "127.0.0.1", "--port", port, "--dir", folder, "--save", ""]
        with daemon(argv, folder / "log", lambda: answers(("127.0.0.1", port))):
            yield f"redis://127.0.0.1:{port}/0"
