"""The first release's code, as a baseline."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.servers.services import Unavailable

ROOT, RELEASE = Path(__file__).parents[3], "b1f4b35"


def check_out_release(folder):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise Unavailable("the checkout lacks the first release's commit")
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    install_dropped_packages(folder)
    return folder


def install_dropped_packages(release):
    """Put what the release needs, and today's code does not, beside the release's code."""
    then, now = read_pins(release), read_pins(ROOT)
    if dropped := [f"{name}=={version}" for name, version in then.items() if name not in now]:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--no-deps", "--target", release, *dropped], check=True)


def read_pins(root):
    return dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", (root / "requirements.lock").read_text()))
