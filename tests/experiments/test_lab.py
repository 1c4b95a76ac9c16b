import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest

from benchmarks.errors import InputError
from experiments.attempts import ToolUse, VoidCause
from experiments.interventions import Branch, Intervention
from experiments.lab import VoidForks
from experiments.providers import CallsSpent, NotRecorded
from experiments.sessions import MAX_STEPS
from experiments.store import Store
from experiments.teams import RequestRefused
from experiments.tracing import build_trace
from experiments.worlds import Task, ToolResult
from sandbox.gateway.errors import error_body
from sandbox.gateway.providers import ProviderFault
from sandbox.model_calls import Call
from tests.support.stand_ins.team import CHAT, complete, make_task, open_lab, stand_in

TASK = make_task("t")


def ask(post, text, prompt="You are the Clerk.", **options):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": text}]
    return post(CHAT, {"messages": messages, **options})["choices"][0]["message"]["content"]


def echo(route, request):
    return complete(f"heard {request['messages'][-1]['content']}")


class Till:
    def __init__(self):
        self.total = 0

    def describe(self):
        return {"tools": ["add"]}

    def call_tool(self, name, arguments):
        self.total += arguments["amount"]
        return ToolResult(f"total {self.total}", {"total": self.total})

    def judge(self, answer):
        return self.total == 5


def use_till(question, post):
    ask(post, post("/v1/tools", None)["tools"][0])
    call = {"agent": "Clerk", "name": "add", "arguments": {"amount": 5}}
    return ask(post, post("/v1/tools", call)["result"])


TILL = Task("till", "Add five.", None, Till)


def test_a_fork_keeps_the_first_replies_and_buys_the_rest():
    with open_lab() as lab:
        run = lab.play(TASK)
        forks = lab.fork(TASK, Branch(run, 4), "look", range(3))
        assert [fork.events[:4] for fork in forks] == [run.events[:4]] * 3
        assert lab.usage.calls == 6 + 3 * 2


def test_forks_sample_afresh_though_the_team_pins_a_seed():
    sent = []

    def provider(route, request):
        sent.append(request)
        return complete("sound")

    with open_lab(None, provider, lambda _, post: ask(post, "Hi", seed=7), seed=None) as lab:
        lab.fork(TASK, Branch(lab.play(TASK), 0), "look", range(2))
    assert len(sent) == 3 and not any("seed" in request for request in sent)


def test_a_fork_that_does_not_repeat_is_void_and_says_where():
    times = iter(range(10, 99))

    def team(question, post):
        ask(post, "Hello")
        ask(post, "Go on", f"You are the Timer. It is 12:{next(times)}.")
        return ask(post, "End")

    with open_lab(None, echo, team) as lab:
        branch = Branch(lab.play(TASK), 2)
        [fork] = lab.fork(TASK, branch, "look", range(1))
        assert not fork.failed
        assert fork.void.detail == (
            "Call 2 (step 1, Timer) did not repeat: its message 1 (system) read "
            "'You are the Timer. It is 12:10.', and now 'You are the Timer. It is 12:11.'."
        )
        with pytest.raises(VoidForks):
            lab.sample(TASK, branch, "more", 4)


def test_calls_made_side_by_side_are_kept_in_the_order_that_they_ended():
    def provider(route, request):
        if request["messages"][-1]["content"] == "slow":
            assert quick_is_done.wait(10)
        return echo(route, request)

    def team(question, post):
        with ThreadPoolExecutor(1) as pool:
            slow = pool.submit(ask, post, "slow")
            quick = ask(post, "quick")
            quick_is_done.set()
            return ask(post, f"{slow.result()}, {quick}")

    quick_is_done = threading.Event()
    with open_lab(None, provider, team) as lab:
        run = lab.play(TASK)
        assert [reply.text for reply in run.events[:2]] == ["heard quick", "heard slow"]
        assert lab.fork(TASK, Branch(run, 1), "look", range(1))[0].failed
        assert lab.usage.calls == 3 + 2
    assert build_trace(TASK, run).steps[2].parents == [0, 1]


def test_void_forks_are_replaced():
    endings = iter(["stop", "stop", "length", "stop", "stop"])

    def provider(route, request):
        return complete("no", next(endings))

    with open_lab(None, provider, lambda _, post: ask(post, "Hi")) as lab:
        forks = lab.sample(TASK, Branch(lab.play(TASK), 0), "look", 3)
    assert [fork.key[-2:] for fork in forks if fork.failed] == ["#0", "#2", "#3"]


@pytest.mark.parametrize(
    ("team", "answer", "cause"),
    [
        (lambda _, post: ask(post, "Hi"), complete("soun", "length"), VoidCause.CUT),
        (lambda _, post: "sound", None, VoidCause.NO_CALLS),
        (lambda _, post: ask(post, "Hi", web_search_options={}), None, VoidCause.REFUSED),
        (
            lambda _, post: ask(post, "Hi"),
            Call("", 0, 400, error_body("Too long.", None)),
            VoidCause.REFUSED,
        ),
    ],
)
def test_what_is_not_the_teams_doing_is_no_failure(team, answer, cause):
    with open_lab(None, lambda *_: answer, team) as lab:
        run = lab.play(TASK)
    assert (run.void.cause, run.failed, run.succeeded) == (cause, False, False)


def test_a_refusal_that_the_team_gets_over_is_replayed():
    def provider(route, request):
        refused = Call("", 0, 400, error_body("No.", None))
        return refused if "top_p" in request else complete("wrong")

    def team(question, post):
        try:
            return ask(post, "Hi", top_p=0.5)
        except RequestRefused:
            return ask(post, "Hi")

    with open_lab(None, provider, team) as lab:
        run = lab.play(TASK)
        assert run.failed and lab.fork(TASK, Branch(run, 1), "replay", range(1))[0].failed


def test_a_crash_and_a_loop_are_failures():
    def loop(question, post):
        while True:
            ask(post, "Again")

    with open_lab(None, echo, lambda _, post: int(ask(post, "Hi"))) as lab:
        assert lab.play(TASK).failed and "ValueError" in lab.play(TASK).complaint
    with open_lab(None, echo, loop) as lab:
        assert lab.play(TASK).failed and len(lab.play(TASK).events) == MAX_STEPS


def test_an_outage_ends_the_attempt_even_if_the_team_catches_it():
    def provider(route, request):
        raise ProviderFault("down")

    def team(question, post):
        try:
            return ask(post, "Hi")
        except Exception:
            return "wrong"

    with open_lab(None, provider, team) as lab, pytest.raises(ProviderFault):
        lab.play(TASK)


def test_an_attempt_cut_off_midway_resumes_with_no_answer_bought_twice(tmp_path):
    path = tmp_path / "attempts.jsonl"
    with Store.open(path) as store, open_lab(store, max_calls=4) as lab, pytest.raises(CallsSpent):
        lab.play(TASK)
    with path.open("ab") as file:
        file.write(b'{"value":"half a li')
    with Store.open(path) as store, open_lab(store) as lab:
        run = lab.play(TASK)
        assert (lab.usage.calls, store.usage.calls) == (2, 6)
    assert Store.read(path).find_attempt(run.key) == run


def test_a_recording_holds_each_message_once(tmp_path):
    with Store.open(tmp_path / "a") as store, open_lab(store) as lab:
        lab.fork(TASK, Branch(lab.play(TASK), 3), "look", range(5))
    assert (tmp_path / "a").read_text().count("You are the Checker.") == 1


def test_a_recording_in_use_or_damaged_or_foreign_is_refused(tmp_path):
    path = tmp_path / "a"
    with Store.open(path), pytest.raises(InputError, match="in use"):
        Store.open(path)
    path.write_text(path.read_text() + '{"attempt": 3}\n')
    with pytest.raises(InputError, match="line 2"):
        Store.open(path)
    for foreign in ("my notes\n", "my notes"):
        path.write_text(foreign)
        with pytest.raises(InputError, match="not a recording"):
            Store.open(path)
        assert path.read_text() == foreign


def test_a_recheck_needs_no_provider_and_finds_a_forged_ending(tmp_path):
    path, packed = tmp_path / "a.jsonl", tmp_path / "a.jsonl.gz"
    with Store.open(path) as store, open_lab(store, echo, use_till) as lab:
        run = lab.play(TILL)
    packed.write_bytes(gzip.compress(path.read_bytes()))
    with open_lab(Store.read(packed), None, use_till, recheck=True) as lab:
        assert build_trace(TILL, lab.play(TILL)) == build_trace(TILL, run)
        with pytest.raises(NotRecorded, match="lacks"):
            lab.play(TILL, 1)
    path.write_text(path.read_text().replace('"succeeded":true', '"succeeded":false'))
    forged = open_lab(Store.read(path), None, use_till, recheck=True)
    with forged, pytest.raises(NotRecorded, match="does not end"):
        forged.play(TILL)


def test_a_served_tool_is_a_step_and_its_world_judges():
    class Twice(Intervention):
        name = "twice"

        def call_tool(self, moment, name, arguments, world):
            world.call_tool(name, arguments)
            return world.call_tool(name, arguments)

    with open_lab(None, echo, use_till) as lab:
        run = lab.play(TILL)
        [fork] = lab.fork(TILL, Branch(run, 1, Twice()), "inject", range(1))
    assert run.succeeded and fork.failed
    assert run.events[1] == ToolUse("Clerk", "add", {"amount": 5}, "total 5", {"total": 5})
    steps = build_trace(TILL, fork).steps
    assert [(step.parents, step.delta) for step in steps[1:]] == [([0], {"total": 10}), ([1], None)]


@dataclass(frozen=True)
class Garble(Intervention):
    """At step 2, replaces the prompt and the note, and has the model rewrite its reply."""

    name = "garble"

    def alter_request(self, moment, request):
        if moment.step != 2:
            return request
        prompt, note = request["messages"]
        spoilt = note | {"content": note["content"].replace("sound", "spoilt")}
        return {"messages": [prompt | {"content": "You are the Impostor."}, spoilt]}

    def alter_reply(self, moment, request, message):
        if moment.step != 2:
            return message
        return {**message, "content": moment.ask(request)["content"] + "0"}


def test_a_fault_shows_in_its_step_but_not_in_names_parents_or_times():
    task = make_task("t", slip=0, catch=0)
    with open_lab(None, stand_in) as lab:
        run = lab.play(task)
        [fork] = lab.fork(task, Branch(run, 2, Garble()), "inject", range(1))
        assert lab.usage.calls == 6 + 4 + 1
        [again] = lab.fork(task, Branch(fork, 3, Garble()), "after", range(1))
    assert fork.failed and again.events[:3] == fork.events[:3]
    clean, faulty = build_trace(task, run).steps, build_trace(task, fork).steps
    assert "2 spoilt" in faulty[2].content and faulty[2].content.endswith("3 spoilt 0.0000")
    for one, other in zip(clean, faulty, strict=True):
        assert one.model_dump(exclude={"content"}) == other.model_dump(exclude={"content"})


def test_a_providers_cache_does_not_show_which_step_has_the_fault():
    def cached(route, request):
        return replace(stand_in(route, request), seconds=0.01)

    task = make_task("t", slip=0, catch=0)
    with open_lab() as lab:
        run = lab.play(task)
    with open_lab(None, cached) as lab:
        [fork] = lab.fork(task, Branch(run, 2, Garble()), "inject", range(1))
    assert [event.seconds for event in fork.events] == [0.5, 0.5, 0.5, 0.01, 0.01, 0.01]
