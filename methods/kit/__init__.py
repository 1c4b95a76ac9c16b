"""What a method is written with. Needs only the standard library of Python 3.9 or later.

A method folder holds a copy at `methods/kit/`, so it is imported the same way everywhere.
"""

from methods.kit.predictions import Alarm, Detection, Prediction, Repair, blame
from methods.kit.protocol import serve
from methods.kit.traces import Step, Trace
from methods.kit.workshop import Patch, Replay, Workshop

__all__ = [
    "Alarm",
    "Detection",
    "Patch",
    "Prediction",
    "Repair",
    "Replay",
    "Step",
    "Trace",
    "Workshop",
    "blame",
    "serve",
]
