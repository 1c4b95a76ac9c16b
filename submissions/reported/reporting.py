"""Every write to a reported result. Pages, API and commands all call these."""

import json
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from benchmarks.errors import InputError
from submissions.models import ReportedRun, Team, User
from submissions.quotas import QuotaSpent
from submissions.reported.labels import reportable_splits
from submissions.reported.reading import read_reported
from submissions.reported.results import standing_runs
from submissions.waking import wake_pipeline

MAX_OF_A_TEAM = 20


@dataclass(frozen=True)
class Claim:
    """What the sender says of a file."""

    split: str
    method: str
    setting: str = ""
    source: str = ""
    paper_url: str = ""
    code_url: str = ""
    steps_from_1: bool = False


def report(
    claim: Claim, name: str, data: bytes, *, team: Team | None = None, by: User | None = None
) -> tuple[ReportedRun, list[str]]:
    """Store a file, with the reader's warnings returned. With no team, it is an import.

    The same sender's file for the same method, split and setting is replaced.
    """
    splits = {split.slug: split for split in reportable_splits()}
    if (split := splits.get(claim.split)) is None:
        raise InputError(
            f"Results cannot be reported on {claim.split!r:.100}. "
            f"Choose one of: {', '.join(splits) or 'none, as no split has public labels'}."
        )
    key: dict[str, Any] = {
        "split": split,
        "team": team,
        "source": "" if team else claim.source.strip(),
        "method": claim.method.strip(),
        "setting": claim.setting,
    }
    fields: dict[str, Any] = {
        "paper_url": claim.paper_url,
        "code_url": claim.code_url,
        "created_by": by,
    }
    _check(ReportedRun(**key, **fields))
    predictions, warnings = read_reported(split, name, data, int(claim.steps_from_1))
    fields |= {"predictions": json.dumps(predictions), "is_withdrawn": False}
    with transaction.atomic():
        if team:
            Team.objects.select_for_update().get(pk=team.pk)
            if standing_runs().filter(team=team).exclude(**key).count() >= MAX_OF_A_TEAM:
                raise QuotaSpent(
                    f"Your team has {MAX_OF_A_TEAM} reported results, which is the limit. "
                    "Withdraw one first."
                )
        run, _ = ReportedRun.objects.update_or_create(defaults=fields, **key)
        wake_pipeline()
    return run, warnings


def _check(run: ReportedRun) -> None:
    if run.team is None and not run.source:
        raise InputError("Credit the source: whose predictions these are, and from where.")
    if not (run.method + run.source + run.paper_url + run.code_url).isprintable():
        raise InputError("The name, the source and the links must each be one line of text.")
    try:
        run.clean_fields(exclude=["predictions", "team", "created_by"])
    except ValidationError as error:
        problems = (f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items())
        raise InputError(" ".join(problems)) from None


def withdrawable_runs(user: User) -> QuerySet[ReportedRun]:
    runs = ReportedRun.objects.all()
    return runs if user.is_staff else runs.filter(team__members=user)


def withdraw(run: ReportedRun) -> None:
    """The row stays, so that the demo does not import it again. Its predictions go."""
    ReportedRun.objects.filter(pk=run.pk).update(is_withdrawn=True, predictions="{}")
    wake_pipeline()
