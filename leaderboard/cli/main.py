"""The command's entry point.

Commands import Django, NumPy and the engine's SDK in their bodies, so that `--help` is quick.
"""

import sys

import typer

from benchmarks.errors import InputError
from leaderboard.cli.output import err

app = typer.Typer(
    help="A reproducible leaderboard for failure attribution in multi-agent systems.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def root() -> None:
    pass


def main() -> None:
    try:
        app()
    except InputError as error:
        err.print(f"Error: {error}")
        sys.exit(2)
