import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("blameboard"))


def blameboard(*arguments, **options):
    """Run the installed command as a user would."""
    options.setdefault("timeout", 300)
    argv = [COMMAND, *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, text=True, **options)
