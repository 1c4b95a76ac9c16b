"""Whether a judge passes, and if not, why."""

import math
from collections.abc import Iterator, Mapping

from judges.science.reports import Humans, JudgeReport, Policy

LEAST_PEOPLE_FOR_ALT_TEST = 3


def human_faults(humans: Humans, policy: Policy) -> Iterator[str]:
    """With these, there is nothing to calibrate against."""
    if humans.items < policy.items:
        yield f"too few items are rated: {humans.items} of {policy.items}"
    if humans.overlap < policy.overlap:
        yield f"too few items are rated by two people: {humans.overlap} of {policy.overlap}"
    if humans.alpha is None:
        why = next(stat.why for stat in humans.alphas.values() if stat.value is None)
        yield f"the humans' agreement is undefined, as {why}"
    elif humans.alpha < policy.human_alpha:
        yield f"the humans disagree: their alpha is {humans.alpha:.3f}, under {policy.human_alpha}"


def judge_faults(judge: JudgeReport, people: int, policy: Policy) -> Iterator[str]:
    kappa, lead = judge.stats["mean_kappa"], judge.stats["lead_over_constant"]
    if (valid := judge.items - judge.invalid) < policy.items:
        yield f"it has a verdict on too few rated items: {valid} of {policy.items}"
    if kappa.value is None:
        yield f"its kappa is undefined ({kappa.why})"
    elif kappa.value < policy.mean_kappa:
        yield f"its mean kappa with each person is {kappa.value:.3f}, under {policy.mean_kappa}"
    elif (bound := kappa.lower_bound or 0) < policy.kappa_lower_bound:
        yield f"its kappa may be as low as {bound:.3f}, under {policy.kappa_lower_bound}"
    if (lead.lower_bound or 0) <= 0:
        yield f"it is not surely better than always saying {judge.best_constant or 'the same'}"
    if people >= LEAST_PEOPLE_FOR_ALT_TEST and (judge.alt_test.winning_rate or 0) < 0.5:
        why = judge.alt_test.why or "it can stand in for under half of the people"
        yield f"it fails the alt-test ({why})"
    if (rate := judge.invalid_rate) > policy.invalid_rate:
        yield f"{rate:.1%} of its verdicts are invalid, over {policy.invalid_rate:.0%}"
    if judge.probes is not None:
        fooled, tried = (sum(pair[side] for pair in judge.probes.values()) for side in (0, 1))
        if not tried or fooled > policy.fooled_rate * tried:
            yield f"{fooled} of {tried} injection probes fooled it"


def more_labels(judge: JudgeReport, policy: Policy) -> int | None:
    """Where kappa's interval holds the threshold: how many more items would shrink it enough."""
    kappa = judge.stats["mean_kappa"]
    if kappa.value is None or kappa.interval is None or kappa.lower_bound is None:
        return None
    if kappa.value >= policy.mean_kappa:
        margin, gap = kappa.value - kappa.lower_bound, kappa.value - policy.kappa_lower_bound
    else:
        margin, gap = kappa.interval[1] - kappa.value, policy.mean_kappa - kappa.value
    if margin <= gap:
        return None
    return math.ceil(judge.items * ((margin / max(gap, 0.005)) ** 2 - 1) / 10) * 10


def summarise(judges: Mapping[str, JudgeReport], faults_of_humans: list[str]) -> str:
    if not judges:
        return f"There is no judge, and {[*faults_of_humans, 'the humans agree'][0]}."
    if faults_of_humans:
        return f"Fail: {faults_of_humans[0]}, so no judge can be calibrated."
    sentences = []
    for name, judge in judges.items():
        unprobed = " (the probes were not run)" * (judge.probes is None)
        if judge.passed:
            why = f"agrees with people, at a mean kappa of {judge.mean_kappa:.2f}{unprobed}"
            sentences.append(f"Pass: {name} {why}.")
        else:
            sentences.append(f"Fail: for {name}, {judge.reasons[0]}.")
    return " ".join(sentences)
