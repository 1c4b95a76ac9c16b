"""Which of a backup's settings go to its new home. Imports no Django."""

import re

from leaderboard.site.home import SECRETS

# With these, a copy would write to the services of the instance that it was made from.
_OF_THE_OLD_PLACE = re.compile(r"BLAMEBOARD_(DATABASE_URL|BROKER_URL|S3_\w+|HOME|WORKER_NAME)")
_IN_THE_SECRETS_FILE = {f"BLAMEBOARD_{name.upper()}" for name in SECRETS}
_ASSIGNMENT = re.compile(r"\s*(?:export\s+)?(\w+)=")


def carry_over(saved: str, own: str) -> tuple[str, list[str]]:
    """The new `settings.env`, in which the home's own lines win, and the names left behind."""
    overruled = set(map(_name, own.splitlines())) | _IN_THE_SECRETS_FILE
    lines, left = own.splitlines(), []
    for line in saved.splitlines():
        if _OF_THE_OLD_PLACE.fullmatch(name := _name(line)):
            left.append(name)
        elif name and name not in overruled:
            lines.append(line)
    return "".join(f"{line}\n" for line in lines), left


def _name(line: str) -> str:
    return match[1] if (match := _ASSIGNMENT.match(line)) else ""
