"""Run this file as a script for the figures in docs/causal.md."""

import json
import re
from collections import Counter, defaultdict
from statistics import fmean

import pytest

from benchmarks.causal.suite import generate

PAIR = re.compile(r'(\w+)=("[^"]*"|`\w+`|-?\d+(?:\.\d+)?|null)')
NAME = re.compile(r"`(\w+)`")
ERROR = re.compile(r"error|is off|can't accept|could not|null")


def first_error(steps):
    return next((i for i, step in enumerate(steps) if ERROR.search(step.content)), 0)


def best_by(feature):
    """Learn how often steps with each value of a feature are decisive, and pick the likeliest."""

    def guesser(training):
        seen, hits = Counter(), Counter()
        for trace in training:
            seen.update(feature(trace.steps, i) for i in range(len(trace.steps)))
            hits[feature(trace.steps, trace.label.step)] += 1
        rate = defaultdict(float, {value: hits[value] / (n + 20) for value, n in seen.items()})
        return lambda steps: max(range(len(steps)), key=lambda i: rate[feature(steps, i)])

    return guesser


GUESSES = {
    "position": best_by(lambda steps, i: 20 * i // len(steps)),
    "agent": best_by(lambda steps, i: steps[i].agent),
    "action": best_by(lambda steps, i: steps[i].action),
    "length": best_by(lambda steps, i: len(steps[i].content) // 20),
    "degree": best_by(lambda s, i: (len(s[i].parents), sum(i in t.parents for t in s[i:]))),
    "first error": lambda training: first_error,
    "before first error": lambda training: lambda steps: first_error(steps) - 1,
}


def above_chance(guess, traces):
    training, held_out = traces[::2], traces[1::2]
    pick = GUESSES[guess](training)
    return fmean((pick(t.steps) == t.label.step) - 1 / len(t.steps) for t in held_out)


def disagrees(trace, step):
    """Check one step against its parents, the question and its agent's prompt."""
    text = step["content"]
    parents = [trace["steps"][index] for index in step["parents"]]
    posted = {key: value for parent in parents for key, value in parent["delta"].items()}
    if step["action"] == "plan":
        task = re.search(rf"- `{NAME.search(text)[1]}`: .*(\[.*\])", trace["question"])
        return task[1] not in text
    if step["action"] == "tool_result":
        sent = {name: json.loads(value) for name, value in PAIR.findall(parents[0]["content"])}
        return not json.loads(text)["parameters"].items() <= sent.items()
    if step["action"] == "report":
        rows = json.loads(parents[0]["content"]).get("rows") or [[None]]
        return list(step["delta"].values()) != rows[0][:1]
    if step["action"] in ("review", "answer"):
        stated = re.search(r"`(\w+)` = (-?\d+(?:\.\d+)?|null)", text)
        return bool(stated) and json.loads(stated[2]) != posted.get(stated[1])
    plan = next(parent["content"] for parent in parents if parent["action"] == "plan")
    asked = NAME.sub(lambda name: json.dumps(posted[name[1]]), re.search(r"\[(.*)\]", plan)[1])
    rules = dict(PAIR.findall(trace["agents"][step["agent"]]))
    if step["action"] == "compute":
        return f"= {asked.replace('decimals', rules.get('decimals', ''))} =" not in text
    expected = rules | dict(PAIR.findall(asked))
    return any(expected.get(name, value) != value for name, value in PAIR.findall(text))


def figure_of(steps, index):
    named = NAME.search(steps[index]["content"])
    if named:
        return named[1]
    plans = [p for p in steps[index]["parents"] if steps[p]["action"] == "plan"]
    return figure_of(steps, (plans or steps[index]["parents"])[0])


def needed_figures(question):
    needed = {re.search(r"Answer with `(\w+)`", question)[1], "receipt"}
    for line in reversed(question.splitlines()[1:-1]):
        figure, *inputs = NAME.findall(line)
        needed.update(inputs if figure in needed else ())
    return needed


def careful_reader(trace):
    """The first sight of a disagreement that is in needed work and reaches the answer."""
    steps = trace["steps"]
    reaching, queue = set(), [len(steps) - 1]
    while queue:
        reaching.add(index := queue.pop())
        parents = [p for p in steps[index]["parents"] if p not in reaching]
        if steps[index]["action"] == "plan":  # An objection only prompts a fresh start.
            parents = [p for p in parents if steps[p]["delta"]]
        if steps[index]["action"] == "tool_call":
            parents = [p for p in parents if steps[p]["action"] != "tool_result"]
        queue += parents
    needed = needed_figures(trace["question"])
    sites = {
        i: (figure_of(steps, i), s["action"]) for i, s in enumerate(steps) if disagrees(trace, s)
    }
    culprit = next((site for i, site in sites.items() if i in reaching and site[0] in needed), None)
    return next((i for i, site in sites.items() if site == culprit), None)


def reader_accuracy(traces):
    return fmean(careful_reader(trace.input()) == trace.label.step for trace in traces)


@pytest.mark.parametrize("guess", GUESSES)
def test_shallow_guesses_stay_near_chance(suite, guess):
    assert above_chance(guess, suite) < (0.05 if guess == "position" else 0.10)


def test_checking_steps_against_their_parents_finds_the_fault(suite):
    assert reader_accuracy(suite) > 0.9


if __name__ == "__main__":
    traces = list(generate("shortcuts", 4000, split="hidden"))
    print(f"chance: {fmean(1 / len(trace.steps) for trace in traces[1::2]):.1%}")
    for name in GUESSES:
        print(f"{name}: {100 * above_chance(name, traces):+.1f} points")
    print(f"careful reader: {reader_accuracy(traces[1::2]):.1%}")
    tenths = Counter(int(10 * (t.label.step + 0.5) / len(t.steps)) for t in traces)
    print("by tenth:", *(f"{tenths[tenth] / len(traces):.1%}" for tenth in range(10)))
