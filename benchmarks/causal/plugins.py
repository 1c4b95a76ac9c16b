"""Finds task families and faults, so that adding one means adding one file."""

import importlib
import pkgutil
from typing import Any


def discover(package: str, attribute: str) -> dict[str, Any]:
    """`attribute` of each module in the package that has it, by module name in sorted order."""
    folders = importlib.import_module(package).__path__
    names = sorted(module.name for module in pkgutil.iter_modules(folders))
    modules = {name: importlib.import_module(f"{package}.{name}") for name in names}
    return {name: getattr(m, attribute) for name, m in modules.items() if hasattr(m, attribute)}
