"""How commands print: for people by default, and one JSON object with `--json`."""

import json
from typing import Annotated

import typer
from rich.console import Console

from benchmarks.hashing import JsonObject

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

# Markup is off because much of what is printed comes from users' files.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def print_json(value: JsonObject) -> None:
    print(json.dumps(value, indent=2))
