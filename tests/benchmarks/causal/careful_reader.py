"""Checks each step against its parents, the question and the prompts, from the input alone.

It shares no code with the generator, so it shows what a trace really lets a reader see.
"""

import json
import re

VALUE = r'"(?:[^"\\]|\\.)*"|null|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?'
ARGUMENT = re.compile(rf"(\w+)=({VALUE}|`\w+`)")
KEY = re.compile(r"`(\w+)`")


def wrong_steps(trace):
    reader = Reader(trace)
    return [index for index, step in enumerate(reader.steps) if not reader.sound(index, step)]


class Reader:
    def __init__(self, trace):
        self.steps, self.prompts = trace["steps"], trace["agents"]
        self.asked = dict(re.findall(r"^- `(\w+)`: (.*)$", trace["question"], re.MULTILINE))
        self.undelivered = set()

    def sound(self, index, step):
        return getattr(self, step["action"])(step)

    def plan(self, step):
        return self.asked[key_of(step)] in step["content"]

    def tool_call(self, step):
        used, rules = arguments_in(step["content"]), arguments_in(self.prompts[step["agent"]])
        due = arguments_in(self.request(step)) | {k: v for k, v in rules.items() if k in used}
        return due.items() <= used.items()

    def tool_result(self, step):
        reply, called = json.loads(step["content"]), self.parent(step, "tool_call")["content"]
        effects = list(map(str, step["delta"].values()))
        return (
            reply["parameters"].items() <= arguments_in(called).items()
            and reply.get("error") != "service unavailable"
            and len(set(effects)) == len(effects)
            and not any(key.endswith("#2") for key in step["delta"])
        )

    def report(self, step):
        result = self.parent(step, "tool_result")
        plan = self.parent(self.parent(result, "tool_call"), "plan")
        reply = json.loads(result["content"])
        value = reply["rows"] and reply["rows"][0][0] if "rows" in reply else [*reply.values()][2]
        value = None if "error" in reply or value == [] else value
        return self.posted(step) and key_of(plan) == key_of(step) and stated(step) == value

    def compute(self, step):
        formula = self.request(step)
        for name, value in arguments_in(self.prompts[step["agent"]]).items():
            formula = re.sub(rf"\b{name}\b", json.dumps(value), formula)
        if not (self.posted(step) and f"= {formula} =" in step["content"]):
            return False
        try:
            value = eval(formula, {"null": None})
        except (ArithmeticError, TypeError):
            return stated(step) is None
        return stated(step) is None or abs(stated(step) - value) < 0.00051

    def review(self, step):
        if not step["delta"]:
            return True
        work = self.steps[max(step["parents"])]
        return self.posted(step) and stated(step) == stated(work)

    def answer(self, step):
        return stated(step) == self.inputs(step).get(key_of(step))

    def posted(self, step):
        """Its delta holds its own result, and nothing else but posts that were held up."""
        key, delta = key_of(step), step["delta"]
        late = self.undelivered & delta.keys()
        self.undelivered -= late
        if key not in delta:
            self.undelivered.add(key)
        return key in delta and delta.keys() <= {key, *late}

    def parent(self, step, action):
        return next(self.steps[p] for p in step["parents"] if self.steps[p]["action"] == action)

    def inputs(self, step):
        return {k: v for parent in step["parents"] for k, v in self.steps[parent]["delta"].items()}

    def request(self, step):
        """What the plan has in brackets, with the values that it names filled in."""
        brackets = re.search(r"\[(.*)\]", self.parent(step, "plan")["content"])[1]
        return KEY.sub(lambda key: json.dumps(self.inputs(step).get(key[1])), brackets)


def arguments_in(text):
    return {name: json.loads(value) for name, value in ARGUMENT.findall(text)}


def key_of(step):
    return KEY.search(step["content"])[1]


def stated(step):
    return json.loads(re.findall(rf" = ({VALUE})", step["content"])[-1])
