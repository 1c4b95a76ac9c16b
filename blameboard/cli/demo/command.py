"""`blameboard demo`: a filled instance from nothing."""

import os
from typing import Annotated

import typer

from benchmarks.errors import InputError
from blameboard.cli.hosting.instance import DataOption
from blameboard.cli.startup import open_instance
from blameboard.output import JsonFlag, err, out, print_json
from leaderboard.site.home import remember_address
from methods.catalog import BUNDLED

HOST = "127.0.0.1"


def demo(
    data: DataOption = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    serve: Annotated[bool, typer.Option(help="Keep serving once the board is filled.")] = True,
    with_models: Annotated[
        bool | None,
        typer.Option(
            "--with-models/--without-models",
            help="Run the methods that call OPENAI_MODEL. Default: ask.",
        ),
    ] = None,
    with_played: Annotated[
        bool | None,
        typer.Option(
            "--with-played/--without-played",
            help="Have OPENAI_MODEL play small hidden splits. Default: ask.",
        ),
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="Run only this bundled method. Repeatable.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Set up an instance, run the bundled methods on it, and serve the board.

    It lives in BLAMEBOARD_HOME, or else in .blameboard here. Safe to repeat.
    """
    from leaderboard.operations.supervisor import Services, use_port

    if unknown := [name for name in method or () if name not in BUNDLED]:
        raise InputError(f"--method: {unknown[0]!r} is not one of {', '.join(BUNDLED)}.")
    if not os.environ.get("BLAMEBOARD_HOME"):
        os.environ["BLAMEBOARD_HOME"] = ".blameboard"
    os.environ.setdefault("BLAMEBOARD_MAX_ACTIVE_SUBMISSIONS", str(len(BUNDLED)))
    # Scripted boards only check that a method works, so small ones do.
    os.environ.setdefault("BLAMEBOARD_CAUSAL_ITEMS", "150")
    os.environ.setdefault("BLAMEBOARD_TRACK_ITEMS", "50")
    port = use_port(HOST, port if serve else 0)
    open_instance(create=True)
    from django.conf import settings

    from blameboard.cli.demo import entries
    from blameboard.cli.demo.llm_methods import offer_models, offer_played_splits
    from blameboard.cli.demo.self_reported import import_public_logs
    from leaderboard.operations.setup import add_built_in
    from leaderboard.playing.splits import import_sample

    add_built_in(data, err.print)  # A worker audits them while the methods run.
    import_sample()
    entries.report_on_pandalm()
    import_public_logs()
    user, password = entries.demo_account()
    assert user.team is not None
    model_order = offer_models(user.team, with_models)
    offer_played_splits(with_played)
    everything = [name for name in BUNDLED if name != "blind-search"]  # Its board pins that one.
    with Services(web=(HOST, port), slots=2) as services:
        if serve:
            remember_address(settings.HOME, settings.SITE_URL)
            err.print(f"Filling the board takes a few minutes. Watch at {settings.SITE_URL}/")
        sandboxed = entries.submit_bundled_methods(
            method or everything, user, f"http://{HOST}:{port}", model_order
        )
        services.watch(until=entries.Progress(user, sandboxed).has_ended)
        entries.conclude(user)
        login = {"username": user.username, "password": password}
        if as_json:
            url = settings.SITE_URL if serve else None
            print_json({"url": url, "home": str(settings.HOME), "sandboxed": sandboxed, **login})
        else:
            entries.print_boards()
            if serve:
                out.print(f"\nThe board is at {settings.SITE_URL}/  (Ctrl-C stops it)")
            else:
                out.print(f"\nTo see it: BLAMEBOARD_HOME={settings.HOME} blameboard serve")
            out.print(f"Maintainer: {user.username}  Password: {password or 'as you changed it'}")
        if serve:
            services.watch()
