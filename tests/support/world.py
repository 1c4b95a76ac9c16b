"""An instance with one of everything, and a marker in all that someone must not see."""

import json
import os
from dataclasses import dataclass, field
from itertools import count
from unittest.mock import patch
from urllib.parse import urlsplit

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from knox.models import AuthToken

from audits.checks.findings import Finding, Raised, Severity
from audits.jobs import flag_item
from audits.models import Audit, Flag
from benchmarks.catalogue import WHO_AND_WHEN
from benchmarks.models import Split
from benchmarks.splits import importing, scripted, storing, versions
from benchmarks.traces import Step, Trace
from benchmarks.tracks import TRACKS
from judges import labels, sampling
from judges.calibrations import request_calibration
from judges.models import Bench, Calibration, Draw, Judge
from judges.tasks import judge_what_is_due
from labelling import opinions, rounds
from leaderboard.models import PlayJob
from leaderboard.packaging import name_wheel
from leaderboard.pipeline import catch_up
from sandbox.launchers.base import STDERR
from submissions.accounts import membership
from submissions.intake import uploads
from submissions.models import Invitation, ResourceClass, User
from submissions.runs import execution, leases
from submissions.runs.reruns import rerun
from submissions.self_reported import writes
from submissions.status.emails import send_due_notices
from tests.support import model_runs
from tests.support.inputs.archives import docker_archive
from tests.support.judging import FAIR
from tests.support.servers.provider import scripted_provider
from tests.support.servers.workers import FunctionLauncher, launching
from tests.support.site import (
    PASSWORD,
    make_maintainer,
    make_member,
    make_trace,
    submit_archive,
    upload_archive,
)

PROVIDER_KEY = "sk-0f9e8d7c6b5a43210f9e8d7c6b5a4321"
HIDDEN_KINDS = ("name", "question", "step", "label", "reply", "log")
PRIVATE, SIGNED_IN = "MARKprivateEND", "MARKsignedinEND"
PRIVATE_SPLIT, UNLABELLED = "MARKsplitEND", "MARKunlabelledEND"


def marker(kind, task):
    """Letters alone, which no escaping or export alters."""
    return f"MARK{kind}{task}END"


@dataclass
class World:
    users: dict  # By role.
    tokens: dict  # By role.
    secrets: dict  # By what they are.
    names: dict  # What fills the placeholders of an address.
    tracks: list = field(default_factory=list)  # Further names, for each track.


def _planted(trace, task):
    steps = [
        step.model_copy(update={"content": f"{step.content} {marker('step', task)}"})
        for step in trace.steps
    ]
    changes = {
        "id": f"{trace.id}-{marker('name', task)}",
        "question": f"{trace.question} {marker('question', task)}",
        "steps": steps,
        "label": trace.label and trace.label.model_copy(update={"reason": marker("label", task)}),
    }
    return trace.model_copy(update=changes)


def _add_marked_version(split, drafts):
    traces = [
        Trace.join(each.name, json.loads(each.input.unpack()), json.loads(each.truth.unpack()))
        for each in drafts
    ]
    if split.is_hidden:
        traces = [_planted(trace, TRACKS[split.track].task) for trace in traces]
    elif split.readers == Split.Readers.SIGNED_IN:
        traces = [each.model_copy(update={"answer": SIGNED_IN}) for each in traces]
    return versions.add_version(split, traces)


class Telltale(FunctionLauncher):
    """Tries to get hidden items out: in its log, its reasons and a malformed reply."""

    def __init__(self):
        super().__init__(self.answer)
        self.hidden_items = count()

    def answer(self, request):
        task, is_hidden = request["task"], "MARKquestion" in request["question"]
        reply = {"agent": "Bob", "step": 1, "failed": True, "alarm": True, "patch": {}}
        if not is_hidden:
            return reply | {"reason": "A guess."}
        self.output.append((STDERR, f"{marker('log', task)} {request['question']}\n".encode()))
        if (number := next(self.hidden_items)) % 4 == 3:
            return dict.fromkeys(reply, marker("reply", task))
        return reply | {"reason": f"{marker('reply', task)} {number}"}


def _work():
    with launching(Telltale()), patch("sandbox.runner.exchange.SILENCE_SECONDS", 0):
        while run := leases.claim(has_engine=True):
            execution.execute(run, None)


def _provide(body):
    """At a method's hidden prompt it refuses, and quotes both the prompt and the key."""
    prompt = body["messages"][0]["content"]
    if "VERDICT-" in prompt:
        return FAIR(body)
    if "MARKquestion" in prompt:
        return 401, {"error": {"message": f"{PROVIDER_KEY} may not ask: {prompt}"}}
    return "1"


def _import_splits():
    ResourceClass.objects.create(name="standard")
    # The method misses these: a high score on public labels would have it held.
    traces = [make_trace(n, source="Tiny", agent="Alice", step=2) for n in range(8)]
    with patch.object(storing, "add_drafted_version", _add_marked_version):
        scripted.import_causal(10)
        scripted.import_causal_tracks(4)
        importing.import_benchmark(WHO_AND_WHEN, traces)


def _enter_private_split(ada):
    """Its marker is in its name, its description and an agent's name."""
    steps = [Step(agent=PRIVATE_SPLIT, content=f"Step {n}") for n in range(4)]
    traces = [make_trace(f"p{n}", agent=PRIVATE_SPLIT, step=2) for n in range(8)]
    traces = [trace.model_copy(update={"steps": steps}) for trace in traces]
    options = {"description": PRIVATE_SPLIT, "with_dev": True, "is_private": True}
    split = importing.import_own(PRIVATE_SPLIT, traces, **options)
    split.teams.add(ada.team)
    order = {"splits": [split.slug], "settings": ["without-answer"], "team": ada.team}
    archive = docker_archive({"a": b"5"})
    return split, submit_archive(ada, archive, "Inside", is_public=True, is_shared=True, **order)


def _begin_rounds(private_split):
    """One that is open, with a settled trace, and an ended check of the private split."""
    check = rounds.begin_check(private_split, 1, people=1)
    opinions.give(check.sheets.get(), "pat", 1, "Why.")
    rounds.end_check(check)
    round_ = rounds.begin_labelling("Tickets", [make_trace("u", question=UNLABELLED)], people=1)
    opinions.give(round_.sheets.get(), "pat", 1, "Why.")
    return round_


def _catch_up():
    with patch("audits.jobs.run_checks", return_value=[]):  # Marked traces fail their replay.
        catch_up()


def _calibrate(model):
    judge = Judge.objects.create(number=1, model=model, provider_name=model.provider_name)
    policy = {"items": 1, "overlap": 1}
    Bench.objects.update_or_create(
        pk=1, defaults={"judge_name": judge.name, "policy_fields": policy}
    )
    available = sum(map(len, sampling.unused_cases("hidden").values()))
    # A dev example would be no secret.
    with patch.object(sampling, "unused_cases", lambda *_, f=sampling.unused_cases: f("hidden")):
        sampling.draw_for_calibration(available // 2, available, 2)
    for draw in Draw.objects.all():
        for rater in ("pat", "rae"):
            labels.rate(judge, User(username=rater), draw.example_id, "correct")
    request_calibration(judge)
    judge_what_is_due()
    return judge


def predictions_file():
    item = Split.objects.get(slug="causal-dev").version.items.first()
    return SimpleUploadedFile("p.csv", f"id,agent,step\n{item.name},Bob,1\n".encode())


def _path(link):
    return urlsplit(link).path.strip("/")


def build_world():
    """Commits, as a worker has threads."""
    _import_splits()
    ada, maud = make_member(), make_maintainer()
    users = {
        "visitor": None,
        "other": make_member("bo", "Boas"),
        "own": ada,
        "labeller": User.objects.create_user("lab", "lab@example.org", PASSWORD, is_labeller=True),
        "maintainer": maud,
    }
    every = {"tasks": [track.task for track in TRACKS.values()], "settings": ["without-answer"]}
    one = {"splits": ["causal"], "settings": ["without-answer"]}
    shared = submit_archive(ada, name="Shared", is_public=True, is_shared=True, **every)
    public = submit_archive(ada, docker_archive({"a": b"2"}), "Public", is_public=True, **every)
    private = submit_archive(ada, docker_archive({"a": b"3"}), PRIVATE, **one)
    private_split, inside = _enter_private_split(ada)
    round_ = _begin_rounds(private_split)
    _work()
    replay = rerun(shared.runs.filter(kind="hidden").first(), "replay")
    _work()
    with scripted_provider(_provide) as provider, patch.dict(os.environ, WORLD_KEY=PROVIDER_KEY):
        model = model_runs.register(provider.url, key_variable="WORLD_KEY", output_price=1)
        model_runs.grant(ada, 10)
        paused = model_runs.submit_asking(ada, name="Asking", splits=["causal"])
        model_runs.work_asking()
        _catch_up()
        judge = _calibrate(model)
    assert {each["authorization"] for each in provider.headers} == {f"Bearer {PROVIDER_KEY}"}
    assert paused.runs.get(kind="hidden").state == "paused"
    claim = writes.Claim("causal", "Reported")
    reported, _ = writes.report(claim, "p.csv", predictions_file().read(), team=ada.team, by=ada)
    item = Split.objects.get(slug="causal").version.items.first()
    flag_item(item, Raised(item.name, "user-report", Severity.NOTE, Finding(item.name)), maud)
    sampling.draw_for_run(public.runs.get(kind="hidden", version__split__slug="causal"))
    _catch_up()
    send_due_notices()

    tokens = {role: AuthToken.objects.create(user)[1] for role, user in users.items() if user}
    secrets = {name: getattr(settings, name) for name in ("SECRET_KEY", "SPLIT_KEY", "CAUSAL_SEED")}
    secrets |= {"provider key": PROVIDER_KEY, "password": PASSWORD}
    secrets |= {f"token of {role}": token for role, token in tokens.items()}
    secrets |= {f"hash of {user}": user.password.rpartition("$")[2] for user in User.objects.all()}
    waiting = User.objects.create_user("new", is_active=False)
    membership.invite(maud, None)
    world = World(
        users,
        tokens,
        secrets,
        names={
            "shared": shared.pk,
            "public": public.pk,
            "private": private.pk,
            "paused": paused.pk,
            "private_run": private.runs.get(kind="dev").pk,
            "signed_in_run": shared.runs.get(kind="dev", version__split__readers="signed-in").pk,
            "signed_in_item": Split.objects.get(slug="who-and-when-tiny-dev")
            .version.items.first()
            .name,
            "inside": inside.pk,
            "inside_run": inside.runs.get(kind="dev").pk,
            "inside_split": private_split.slug,
            "inside_item": private_split.dev_twin.version.items.first().name,
            "inside_board": f"boards/attribution/{private_split.slug}/without-answer",
            "inside_publication": private_split.boards.get(setting="without-answer").current_id,
            "round": round_.pk,
            "sheet": round_.sheets.get().pk,
            "job": PlayJob.objects.create(model=model, size=4, budget=1, is_paused=True).pk,
            "wheel": name_wheel(),
            "replay": replay.pk,
            "paused_run": paused.runs.get(kind="hidden").pk,
            "upload": upload_archive(ada, docker_archive({"a": b"4"})).pk,
            "begun": uploads.begin(ada.team, 10).pk,
            "reported": reported.pk,
            "flag": Flag.objects.get(name="user-report").pk,
            "audit": Audit.objects.first().pk,
            "judge": judge.pk,
            "example": Draw.objects.first().example_id,
            "sample": Draw.objects.first().sample_id,
            "calibration": Calibration.objects.get().pk,
            "model": model.pk,
            "resources": ResourceClass.objects.get().pk,
            "split": item.version.split_id,
            "team": ada.team_id,
            "waiting": waiting.pk,
            "token_key": AuthToken.objects.get(user=ada).token_key,
            "invitation_link": _path(membership.invite(ada, ada.team)),
            "invitation": Invitation.objects.get(team=ada.team).pk,
            "open_invitation": Invitation.objects.get(team=None).pk,
            "reset_link": _path(membership.reset_link(waiting)),
        },
    )
    for split in Split.objects.filter(is_hidden=True, slug__startswith="causal"):
        runs = {"version__split__in": [split, split.dev_twin]}
        board = split.boards.get(setting="without-answer")
        world.tracks.append(
            {
                "board": f"boards/{split.track}/{split.slug}/without-answer",
                "publication": board.current_id,
                "hidden": split.slug,
                "dev": split.dev_twin.slug,
                "hidden_item": split.version.items.first().name,
                "dev_item": split.dev_twin.version.items.first().name,
                "hidden_run": shared.runs.get(kind="hidden", **runs).pk,
                "shared_run": shared.runs.get(kind="dev", **runs).pk,
            }
        )
    return world
