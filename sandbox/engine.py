"""Finding the container engine, and telling its faults from everyone else's."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

import docker
from docker.context import ContextAPI
from docker.errors import APIError, DockerException
from requests import RequestException
from urllib3.exceptions import HTTPError

from sandbox.outcomes import PlatformFault

T = TypeVar("T")

PROBE_SECONDS = 4.0
CALL_SECONDS = 300  # A busy engine takes minutes to save or remove a large image.
# A streamed response that breaks raises urllib3's errors, not those of requests, and an attached
# socket raises its own. Other OSErrors are a file's.
ENGINE_ERRORS = (DockerException, RequestException, HTTPError, ConnectionError, TimeoutError)
ARCHITECTURES = {"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64"}


class EngineUnavailable(PlatformFault):
    """No container engine answers."""


def connect() -> docker.DockerClient:
    """The engine of DOCKER_HOST, else of the current docker context, else the default one."""
    address = os.environ.get("DOCKER_HOST", "")
    try:
        address = address or _context_address()
        client = within(PROBE_SECONDS, lambda: docker.from_env(timeout=int(PROBE_SECONDS) + 1))
    except (*ENGINE_ERRORS, OSError, ValueError) as error:
        place = f" at {address}" if address else ""
        raise EngineUnavailable(
            f"No container engine answers{place} ({_root_cause(error)}). Install and start Docker"
            " (https://docs.docker.com/get-docker/) or Podman (`podman system service`), check"
            " that your user may use its socket, and set DOCKER_HOST if it listens elsewhere."
        ) from error
    client.api.timeout = CALL_SECONDS
    return client


def engine_platform(client: docker.DockerClient) -> str:
    """What the engine runs natively, such as `linux/amd64`."""
    with engine_faults("report its version"):
        version = client.version()
    return platform_name(version["Os"], version["Arch"])


def platform_name(system: str, architecture: str) -> str:
    return f"{system}/{ARCHITECTURES.get(architecture, architecture)}"


@contextmanager
def engine_faults(action: str) -> Iterator[None]:
    """Report the engine's errors as the platform's: "The engine could not <action>"."""
    try:
        yield
    except ENGINE_ERRORS as error:
        raise PlatformFault(f"The engine could not {action}: {explain(error)}") from error


def explain(error: BaseException) -> str:
    """The engine's own words, without the HTTP request around them."""
    if isinstance(error, APIError) and error.explanation:
        return str(error.explanation)
    return _root_cause(error)


def within(seconds: float, call: Callable[[], T]) -> T:
    """Give up on `call` with TimeoutError. A socket's timeout bounds each read, not their sum."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not result.done():
        raise TimeoutError(f"no answer in {seconds:g} seconds")
    return result.result()


def _context_address() -> str:
    # The SDK would fall back on the default engine, which the user did not ask for.
    try:
        context = ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
    except Exception as error:  # The SDK raises a bare Exception for a damaged context.
        raise ValueError(str(error)) from error
    if context is None:
        raise ValueError("the current docker context does not exist")
    return str(context.Host)


def _root_cause(error: BaseException) -> str:
    while isinstance(error, ENGINE_ERRORS):
        if (cause := error.__cause__ or error.__context__) is None:
            break
        error = cause
    return getattr(error, "strerror", None) or str(error)
