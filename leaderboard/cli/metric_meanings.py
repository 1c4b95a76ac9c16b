"""What the figures of `try` mean, by task and metric."""

MEANINGS = {
    "detect": {
        "auroc": "how often a failed run scores above a successful one; 50% is chance.",
        "precision": "of the runs that it called failed, those that did fail.",
        "recall": "of the failed runs, those that it called failed.",
        "false_alarms_clean": "runs with no fault that it called failed.",
        "false_alarms_recovered": "runs that succeeded despite a fault, which it called failed.",
    },
    "warn": {
        "right": "a failure caught in time, or no alarm on a run that succeeds.",
        "caught": "failures with an alarm from the decisive step on, before the final answer.",
        "delay": "from the decisive step to the alarm, on the failures that were caught.",
        "false_alarms": "runs that succeeded, on which it raised an alarm.",
        "premature": "failures with an alarm before the mistake, which is no catch.",
    },
    "repair": {
        "net": "failing scenarios mended, seen and unseen, less passing ones broken.",
        "fix": "the patched team succeeds at the scenario that failed.",
        "unseen": "it succeeds at other tasks that the same cause broke.",
        "regression": "it fails at scenarios that passed before the patch.",
        "prevented": "fixed, and the fault never struck.",
        "active": "fixed, as the team noticed the fault and redid the work.",
        "passive": "fixed, though the fault struck and nobody noticed.",
        "added_steps": "like calls and tokens, the mean extra cost of a run with no fault.",
    },
}
