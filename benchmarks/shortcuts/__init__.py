"""Measures whether anything shallow gives the decisive step away."""

from benchmarks.shortcuts.probing import ShortcutReport, probe_shortcuts

__all__ = ["ShortcutReport", "probe_shortcuts"]
