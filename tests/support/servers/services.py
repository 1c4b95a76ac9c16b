"""Private Docker, PostgreSQL, Redis and MinIO servers, each in a folder of its own."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import docker
import httpx

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "blameboard-tests"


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


def wait_for(condition, seconds=30, what="the condition", every=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what} after {seconds} s")
        time.sleep(every)
    return result


def answers(address):
    family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


def is_healthy(url):
    """A server that is starting may accept one connection, then refuse or drop the next."""
    try:
        return httpx.get(url, timeout=60).is_success
    except httpx.TransportError:
        return False


@contextmanager
def short_folder(parent=None):
    # Not pytest's folder: a socket's path may have about 100 characters.
    folder = Path(tempfile.mkdtemp(prefix="bb", dir=parent or "/tmp"))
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


class Server:
    """Runs while entered, and can be stopped and started again with its folder and address."""

    stop_signal = signal.SIGTERM
    options = {}

    def __init__(self, disk=None):
        """Its data is kept on `disk`, if one is given. Its log and sockets never are."""
        self._disk = disk

    def __enter__(self):
        self._folders, self._running = ExitStack(), ExitStack()
        with self._folders as cleanup:
            self.folder = cleanup.enter_context(short_folder())
            self.data = cleanup.enter_context(short_folder(self._disk))
            self.port = free_port()
            self.argv = self.prepare(cleanup)
            self.start()
            self._folders = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        with self._folders:
            self.stop()

    def is_ready(self):
        return answers(("127.0.0.1", self.port))

    def start(self):
        log, options = self.folder / "log", {"cwd": self.folder, **self.options}
        running = daemon(self.argv, log, self.is_ready, self.stop_signal, **options)
        self.process = self._running.enter_context(running)

    def stop(self, by=None):
        if by:
            self.process.send_signal(by)
            self.process.wait(40)
        self._running.close()


class Engine(Server):
    """It has no bridge and leaves the host's firewall alone."""

    def prepare(self, cleanup):
        dockerd, folder = program("dockerd"), self.folder
        if os.geteuid() != 0:
            raise Unavailable("a private Docker engine needs root")
        (folder / "daemon.json").write_text("{}")
        self.address = f"unix://{folder}/docker.sock"
        cleanup.callback(self._unmount)
        return [
            *(dockerd, "--config-file", folder / "daemon.json", "-H", self.address),
            *("--data-root", self.data, "--exec-root", folder / "exec"),
            *("--pidfile", folder / "pid", "--bridge=none", "--iptables=false"),
            *("--ip6tables=false", "--ip-forward=false", "--ip-masq=false"),
        ]

    def is_ready(self):
        return answers(f"{self.folder}/docker.sock")

    def _unmount(self):
        """The engine leaves its default network namespace mounted, and more if it is killed."""
        for line in reversed(Path("/proc/mounts").read_text().splitlines()):
            point = Path(line.split()[1])
            if point.is_relative_to(self.folder) or point.is_relative_to(self.data):
                subprocess.run(["umount", "--lazy", point], capture_output=True)

    def start(self):
        # Or it would wait for the containerd of a killed engine, which dies with that.
        (self.folder / "exec/containerd/containerd.pid").unlink(missing_ok=True)
        super().start()
        self.client = docker.DockerClient(self.address)
        self.client.ping()


class Postgresql(Server):
    stop_signal = signal.SIGINT

    def prepare(self, cleanup):
        folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self._initdb = Path(program("initdb", *folders)).resolve()
        if os.geteuid() == 0:  # It refuses to run as root.
            self.options = {"user": "nobody"}
            for folder in (self.folder, self.data):
                shutil.chown(folder, **self.options)
        data = self.data
        argv = [self._initdb, "-D", data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(argv, check=True, capture_output=True, cwd=self.folder, **self.options)
        self.url = f"postgres://test@127.0.0.1:{self.port}/postgres"
        argv = [self._initdb.with_name("postgres"), "-D", data, "-k", self.folder, "-F"]
        return [*argv, "-h", "127.0.0.1", "-p", self.port]

    def is_ready(self):
        argv = [self._initdb.with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(argv).returncode == 0


class Redis(Server):
    """It keeps nothing on disk, so a restart forgets every message."""

    def prepare(self, cleanup):
        self.url = f"redis://127.0.0.1:{self.port}/0"
        argv = [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port]
        return [*argv, "--dir", self.folder, "--save", ""]


class Minio(Server):
    def prepare(self, cleanup):
        server = program("minio", CACHE / "minio/bin")
        self.settings = {
            "S3_BUCKET": "blameboard",
            "S3_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "S3_REGION": "us-east-1",
            "S3_ACCESS_KEY": "test",
            "S3_SECRET_KEY": secrets.token_hex(),
        }
        own = {
            "MINIO_ROOT_USER": self.settings["S3_ACCESS_KEY"],
            "MINIO_ROOT_PASSWORD": self.settings["S3_SECRET_KEY"],
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",  # Or it would ask its makers for a newer release.
        }
        self.options = {"env": {"HOME": str(self.folder), "PATH": os.environ["PATH"], **own}}
        (self.data / self.settings["S3_BUCKET"]).mkdir()
        return [server, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self.data]

    def is_ready(self):
        return is_healthy(f"{self.settings['S3_ENDPOINT']}/minio/health/cluster")


@contextmanager
def docker_engine():
    """Yield the engine's address."""
    if own := os.environ.get("BLAMEBOARD_TEST_ENGINE"):
        yield own
        return
    with Engine() as server:
        yield server.address


@contextmanager
def postgresql():
    """Yield the URL of an empty database."""
    with Postgresql() as server:
        yield server.url


@contextmanager
def redis():
    with Redis() as server:
        yield server.url


@contextmanager
def s3_server():
    """Yield the settings of an empty bucket on a real MinIO, as `Instance` takes them."""
    with Minio() as server:
        yield server.settings
