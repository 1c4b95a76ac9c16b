"""SmolLM3-3B behind llama.cpp's OpenAI-compatible server, on loopback."""

import os
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers.services import Unavailable, daemon, free_port, is_healthy

MODEL = "SmolLM3-3B"
CONTEXT_TOKENS = 8192
DEFAULT_BUILD = Path(__file__).parents[3] / ".model"
FILES = ("llama-server", "q4.gguf")


@contextmanager
def model_server(log):
    """Yield the base URL: that in BLAMEBOARD_TEST_MODEL_URL, or of a server started here."""
    if url := os.environ.get("BLAMEBOARD_TEST_MODEL_URL"):
        yield url
        return
    build = Path(os.environ.get("BLAMEBOARD_TEST_MODEL_BUILD") or DEFAULT_BUILD)
    if missing := [name for name in FILES if not (build / name).is_file()]:
        raise Unavailable(f"{build} has no {missing[0]}: `make test-model` builds it")
    server, weights = (build.resolve() / name for name in FILES)
    host, port = "127.0.0.1", free_port()
    argv = [
        *(server, "--model", weights, "--ctx-size", CONTEXT_TOKENS, "--parallel", 1),
        # The model thinks only under its own chat template, which is in the weights' file.
        *("--jinja", "--poll", 0, "--host", host, "--port", port),
    ]
    with daemon(argv, log, lambda: is_healthy(f"http://{host}:{port}/health")):
        yield f"http://{host}:{port}/v1"
