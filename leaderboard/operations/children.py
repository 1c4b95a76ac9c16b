"""Starting an instance's processes, without each importing the whole site again."""

import multiprocessing
import os
import runpy
import signal
import sys
import threading
import warnings
from multiprocessing.process import BaseProcess

from leaderboard.site.home import home_folder

# This is read at import, so it is set before a command opens its instance.
os.environ["C_FORCE_ROOT"] = "1"


def start_module(*arguments: str) -> BaseProcess:
    """As `python -m`. The caller has opened the instance, and has started no thread."""
    from django.db import connections

    from leaderboard.site.celery import app
    from leaderboard.site.embedded_broker import close_broker

    app.loader.import_default_modules()
    # No connection may be shared with a child.
    connections.close_all()
    close_broker()
    # macOS's system libraries do not survive a fork.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    child: BaseProcess = context.Process(target=_run, args=arguments)  # type: ignore[attr-defined]
    child.start()
    return child


def _run(module: str, *arguments: str) -> None:
    _die_with_parent()
    os.chdir(home_folder())
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)  # Only banners: logs go to standard error.
    # Whoever may use the engine's socket is as good as root anyway.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def _die_with_parent() -> None:
    """A killed parent stops nobody, and its children would hold the port and take runs for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def die_after_parent() -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGKILL)

    if sys.platform == "linux":  # The kernel does it, which spares a thread in what will fork.
        from celery.platforms import set_pdeathsig  # type: ignore[attr-defined]

        set_pdeathsig("SIGKILL")
        if os.getppid() != parent.pid:
            os.kill(os.getpid(), signal.SIGKILL)
    else:
        threading.Thread(target=die_after_parent, daemon=True).start()
