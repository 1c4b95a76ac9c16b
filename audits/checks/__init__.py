"""The checks on items. Importing a module registers its checks."""

from audits.checks import content, evidence, structure
from audits.checks.registry import CHECKS, Suite, run_checks

__all__ = ["CHECKS", "Suite", "content", "evidence", "run_checks", "structure"]
