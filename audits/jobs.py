"""Carrying audits out. Each is safe to do twice, as a flag's key makes it once."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audits import scheduling
from audits.checks import Suite, run_checks
from audits.checks.evidence import CONSENSUS
from audits.checks.findings import Finding, Raised, Severity
from audits.checks.model_auditor import audit_with_model
from audits.checks.runs import check_run
from audits.facts import gather_run_facts, read_blames, voting_runs
from audits.gates import is_audited
from audits.health import measure_health
from audits.models import Audit, Decision, Flag, SecondLabel
from audits.recordings import fetch_recordings
from benchmarks.catalogue.agentrx import RootCause
from benchmarks.facts import json_text
from benchmarks.formats.packing import PackedTraces
from benchmarks.hashing import JsonObject, digest
from benchmarks.models import Item, SplitVersion
from benchmarks.splits.task_files import instance_tasks
from benchmarks.splits.versions import read_traces
from benchmarks.tracks import ATTRIBUTION
from benchmarks.tracks.attribution import Blame
from sandbox.gateway.gateway import Gateway
from sandbox.gateway.model_names import ANY_NAME
from sandbox.gateway.providers import ProviderClient
from sandbox.gateway.wallet import Wallet
from sandbox.outcomes import PlatformFault, storable
from submissions.models import User
from submissions.runs.budgets import Spending
from submissions.runs.jobs import from_any_thread
from submissions.runs.leases import BEAT_SECONDS, renewing
from submissions.runs.locks import try_lock

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(seconds=5 * settings.LEASE_SECONDS)
MODEL_BATCH = 32


def audit_what_is_due() -> int:
    """Carry out the due checks, and count those that finish. A failure keeps its own gate shut."""
    finished = 0
    while audit := scheduling.due_checks().first():
        finished += _carry_out(audit)
    return finished


def audit_beside_others(find_due: Callable[[], QuerySet[Audit]]) -> bool:
    """Work on the first due audit that no other worker has. Returns whether there was one."""
    for pk in find_due().values_list("pk", flat=True):
        with try_lock(f"audit {pk}") as lock:
            if lock and (audit := find_due().filter(pk=pk).first()):
                _carry_out(audit)
                return True
    return False


def _carry_out(audit: Audit) -> bool:
    """Run an audit's job, record how it went, and return whether it ran without a fault."""
    # It may be cancelled meanwhile, or finished by a command.
    stored = Audit.objects.filter(pk=audit.pk, finished_at=None)
    try:
        JOBS[audit.kind](audit)
    except Exception as error:
        is_bug = not isinstance(error, PlatformFault)
        logger.error("The %s will be tried again: %s", audit, error, exc_info=is_bug)
        problem = repr(error) if is_bug else str(error)
        stored.update(problem=problem, retry_at=timezone.now() + RETRY_AFTER)
        return False
    stored.update(problem="", retry_at=None)
    if audit.kind != Audit.Kind.MODEL or audit.items_done >= audit.version.item_count:
        stored.update(finished_at=timezone.now())
    return True


def _audit_items(audit: Audit) -> None:
    """Run every check on a version's items, and measure its health."""
    version = audit.version
    _check_items(audit)  # Its traces are freed first, or they would add to the probes' peak.
    if version.split.track == ATTRIBUTION.name and not version.is_small_secret:
        health = measure_health(read_traces(version)).model_dump(mode="json")
        Audit.objects.filter(pk=audit.pk).update(health=health)


def _check_items(audit: Audit) -> None:
    version, split = audit.version, audit.version.split
    labels = SecondLabel.objects.values_list("question_id", "body")
    with TemporaryDirectory() as recordings:
        suite = Suite(
            PackedTraces(read_traces(version)),
            dev=PackedTraces(read_traces(split.dev_twin.version)) if split.dev_twin else (),
            answers=_read_votes(version),
            second_labels={id: RootCause(**json.loads(body)) for id, body in labels},
            tasks=instance_tasks(),
            recordings=Path(recordings),
            unchanged=_unchanged(version) if audit.occasion == scheduling.FIRST else (),
        )
        fetch_recordings(Path(recordings), suite.traces)
        _store(version, run_checks(suite))


def _audit_evidence(audit: Audit) -> None:
    suite = Suite(PackedTraces(read_traces(audit.version)), answers=_read_votes(audit.version))
    _store(audit.version, run_checks(suite, [CONSENSUS]))


def _audit_with_model(audit: Audit) -> None:
    """Ask a model about the next batch of items, and store each opinion as it comes."""
    # After a fault one item goes alone, so that a lasting fault is not paid for again and again.
    first, size = audit.items_done, 1 if audit.problem else MODEL_BATCH
    items = audit.version.items.select_related("input", "truth", "version").order_by("position")
    batch = list(items[first : first + size])
    labelled = [(at, item) for at, item in enumerate(batch, first) if item.trace().label]
    with _open_gateway(audit) as gateway:
        opinions = audit_with_model([item.trace() for _, item in labelled], gateway)
        for flag, (at, item) in zip(opinions, labelled, strict=True):
            if flag:
                flag_item(item, flag)
            _mark_done(audit, at + 1)
    _mark_done(audit, first + len(batch))


def _mark_done(audit: Audit, count: int) -> None:
    audit.items_done = count
    Audit.objects.filter(pk=audit.pk).update(items_done=count)


@contextmanager
def _open_gateway(audit: Audit) -> Iterator[Gateway]:
    """Serve an audit's calls from the month's budget until it is cancelled, and settle up after."""
    assert audit.model is not None
    account = Spending(None)
    wallet = Wallet(from_any_thread(account.draw))
    # After a fault there are no retries, so that an outage does not hold the worker.
    client = ProviderClient(pauses=()) if audit.problem else ProviderClient()
    gateway = Gateway({ANY_NAME: audit.model.for_gateway()}, client, wallet)

    def abort_if_cancelled() -> int:
        if not (is_wanted := Audit.objects.filter(pk=audit.pk, finished_at=None).exists()):
            gateway.abort()
        return is_wanted

    try:
        with client, renewing(audit, abort_if_cancelled, BEAT_SECONDS):
            yield gateway
    finally:
        account.settle(wallet.spent)


def _audit_run(audit: Audit) -> None:
    """Flag a hidden run that needs a look, which holds its submission back."""
    assert audit.run is not None
    for check, finding in check_run(gather_run_facts(audit.run)):
        fields = {"split": audit.version.split, "run": audit.run, "severity": Severity.BLOCKING}
        _raise([audit.run.pk, check], check, finding, fields)


JOBS = {
    Audit.Kind.ITEMS.value: _audit_items,
    Audit.Kind.EVIDENCE.value: _audit_evidence,
    Audit.Kind.MODEL.value: _audit_with_model,
    Audit.Kind.RUN.value: _audit_run,
}


def _read_votes(version: SplitVersion) -> dict[str, dict[str, Blame]]:
    """Read what each team says of each item, by the item's name."""
    items = list(version.items.values_list("name", "input"))
    votes = {}
    for team, run in voting_runs(version.split).items():
        blames = read_blames(run)
        votes[team] = {name: blames[key] for name, key in items if key in blames}
    return votes


def _unchanged(version: SplitVersion) -> set[str]:
    before = version.split.versions.filter(number=version.number - 1).first()
    if before is None or not is_audited(before):
        return set()
    old, new = (set(v.items.values_list("name", "input", "truth")) for v in (before, version))
    return {name for name, _, _ in old & new}


@transaction.atomic
def _store(version: SplitVersion, raised: Iterable[Raised]) -> None:
    items = {item.name: item for item in version.items.select_related("version")}
    for flag in raised:
        flag_item(items[flag.item], flag)


def flag_item(item: Item, flag: Raised, reporter: User | None = None) -> None:
    subject: JsonObject = {"input_id": item.input_id, "truth_id": item.truth_id, "item": item.name}
    subject |= {"split_id": item.version.split_id, "reporter_id": reporter and reporter.pk}
    _raise(
        [subject, flag.check],
        flag.check,
        flag.finding,
        subject | {"severity": flag.severity},
        item.version.number,
    )


def _raise(
    identity: object, check: str, finding: Finding, fields: JsonObject, number: int = 0
) -> None:
    """Store a flag, or refresh an open one. A dismissed one stays so, as its key is the same."""
    found = {
        "evidence": storable(finding.evidence),
        "steps": finding.steps,
        "fix": json_text(finding.fix),
        "strength": finding.strength,
    }
    key = digest(identity)
    mended = Decision.objects.filter(version__isnull=False)
    # A later import may bring back an item that a review had mended or excluded.
    while decision := mended.filter(flag__key=key, version__number__lt=number).first():
        key = digest([identity, decision.pk])
    flag, is_new = Flag.objects.get_or_create(key=key, defaults={"name": check, **found, **fields})
    if not is_new:
        Flag.objects.filter(pk=flag.pk, decision=None).update(severity=fields["severity"], **found)
