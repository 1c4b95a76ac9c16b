"""What each kind of failure means, and how to mend it. Holds nothing that a method wrote."""

from dataclasses import asdict

from sandbox.limits import Limits
from sandbox.outcomes import ErrorKind

ADVICE = {
    ErrorKind.CRASH: (
        "The method did not start, or exited before it replied. It must answer each line of its "
        "input until the input closes. In a container it is not root, so its files must be "
        "readable by every user and lie outside /root and /tmp."
    ),
    ErrorKind.TIMEOUT: (
        "No reply came within {item_seconds:,g} s. End each reply with a newline and flush "
        "standard output. If the method needs longer, choose a resource class with more time."
    ),
    ErrorKind.STARTUP_TIMEOUT: (
        "No first reply came within {startup_seconds:,g} s for starting plus {item_seconds:,g} s "
        "for the item. Read the input a line at a time, not to its end, and flush standard "
        "output after each reply."
    ),
    ErrorKind.OUT_OF_MEMORY: (
        "The method ran out of memory. It has {memory_mb:,} MB, and files in /tmp count too. "
        "Use less, or choose a resource class with more."
    ),
    ErrorKind.TOO_MANY_PROCESSES: (
        "The method reached the limit of {processes:,} processes and threads. Give its pools a "
        "fixed size (OMP_NUM_THREADS, for example), and wait for the processes that it starts."
    ),
    ErrorKind.TOO_MUCH_OUTPUT: (
        "The method wrote more than {output_kb:,} KB for one item, standard output and error "
        "together. Log less, and turn progress bars off."
    ),
    ErrorKind.NO_NETWORK: (
        "The method tried to use the network, and the sandbox has none. Download models, data "
        "and packages when the image is built, and load them by their path. To call a model, "
        "map its name when you submit, and use the address in OPENAI_BASE_URL."
    ),
    ErrorKind.READ_ONLY: (
        "The method tried to write to a read-only path. Write under /tmp, where HOME and TMPDIR "
        "point; the working directory and the image's volumes are read-only."
    ),
    ErrorKind.SCRATCH_FULL: (
        "The method filled its {scratch_mb:,} MB of scratch space in /tmp, or /dev/shm. Delete "
        "each item's files when it is done, or choose a resource class with more scratch space."
    ),
    ErrorKind.MALFORMED_REPLY: (
        "The reply did not fit the protocol. Print one JSON object on one line, with the "
        'request\'s "id" and the keys that the task asks for. Send logs to standard error.'
    ),
    ErrorKind.NOT_RUN: (
        "The run ended before this item was answered: the method kept failing, or the run used "
        "up its {run_seconds:,g} s. Mend the other failures first, or make the method faster."
    ),
}


def advice(kind: ErrorKind, limits: Limits) -> str:
    return ADVICE[kind].format_map(asdict(limits))
