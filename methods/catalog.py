"""The methods that come with Blameboard."""

import sys
from dataclasses import dataclass
from pathlib import Path

from methods.folders import PACKAGE, method_files, write_files


@dataclass(frozen=True)
class BundledMethod:
    name: str
    title: str
    description: str
    training_data: str = "None: a fixed rule, not fitted to any labels."

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")


BUNDLED: dict[str, BundledMethod] = {
    method.name: method
    for method in [
        BundledMethod(
            "before-error",
            "Before the first error",
            "Blames the step before the first error message, or else the last step. Uses no model.",
        ),
        BundledMethod(
            "answer-origin",
            "Origin of the answer",
            "Blames the step where the team's final answer first appears, or else the last step. "
            "Uses no model.",
        ),
        BundledMethod(
            "first-repeat",
            "First repetition",
            "Blames the first step that its agent had to do again, or else the last step. "
            "Uses no model.",
        ),
    ]
}


def write_folder(name: str, folder: Path) -> None:
    """Write a folder that builds the method's image, with the same bytes each time."""
    write_files(method_files(BUNDLED[name].module), folder)


def local_command(name: str) -> list[str]:
    """The command that runs the method as a process, in any directory and environment."""
    program = (
        f"import runpy, sys; sys.path.append({str(PACKAGE.parent)!r}); "
        f"runpy.run_module('methods.{BUNDLED[name].module}', run_name='__main__')"
    )
    # Without -P, a `methods` folder in the working directory would be imported instead.
    return [sys.executable, "-P", "-c", program]
