"""How much of a hidden run's own behaviour is told.

A method chooses its errors and its time, so exact ones would be a channel for hidden text.
"""

import math
from collections.abc import Mapping

ERROR_STEP = 10


def rounded_errors(errors: Mapping[str, int]) -> dict[str, int]:
    """Each count as "up to" a multiple of ten. Sorted, as their order would tell too."""
    return {kind: math.ceil(errors[kind] / ERROR_STEP) * ERROR_STEP for kind in sorted(errors)}


def rounded_seconds(seconds: float) -> int:
    """As "up to" 1, 2, 4, 8… minutes."""
    return int(60 * 2 ** math.ceil(math.log2(max(seconds / 60, 1))))
