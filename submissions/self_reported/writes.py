"""Every write to a reported result. Pages, API and commands all call these."""

import json
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from benchmarks.errors import InputError
from benchmarks.formats.text import MEGABYTE, Room, check_size
from benchmarks.hashing import JsonObject
from benchmarks.models import Split, Success
from benchmarks.scoring.pairing import pair_entries
from benchmarks.scoring.plausibility import plausibility_warnings
from benchmarks.scoring.prediction_entries import ID_KEYS, FiledPrediction
from benchmarks.scoring.prediction_files import parse_predictions
from submissions.intake.quotas import QuotaSpent
from submissions.models import ReportedRun, Team, User
from submissions.self_reported.labels import open_items, reportable_splits
from submissions.self_reported.results import standing_runs
from submissions.waking import wake_pipeline

MAX_FILE_BYTES = 10 * MEGABYTE
RECORDS_AN_ITEM = 5  # A log that was resumed repeats some.
_KEPT_FIELDS = ("question_id", "agent", "step", "confidence", "category")


@dataclass(frozen=True)
class ReportedFile:
    entries: list[FiledPrediction]  # As the file has them, those for other splits too.
    predictions: dict[str, JsonObject]  # By item name.
    warnings: list[str]  # Signs that they are numbered or meant otherwise.

    def to_text(self) -> str:
        """Write a small file that reads as this one does."""
        records = []
        for entry in self.entries:
            record = {key: getattr(entry, key) for key in _KEPT_FIELDS}
            # Every id stays, as any of them may be the one that names the trace.
            record |= zip(ID_KEYS, (entry.id, *entry.other_ids), strict=False)
            records.append(record | {"layer": entry.layer or entry.bad_layer})
        return json.dumps(records)


class Unconfirmed(InputError):
    """A report looks like a mistake, and its sender has not said to go on."""

    def __init__(self, doubts: list[str], file: ReportedFile) -> None:
        how = "To publish it all the same, pass --yes, or confirm=true in the API."
        super().__init__(" ".join(["Nothing was published.", *doubts, how]))
        self.doubts, self.file = doubts, file


def read_reported(split: Split, name: str, data: bytes, first_step: int) -> ReportedFile:
    """Read a file, within limits that follow from the number of items that it may cover."""
    check_size(len(data), name, MAX_FILE_BYTES, "Keep only id, agent and step.")
    traces = [item.trace() for item in open_items(split).select_related("input", "truth")]
    passed_over = _ids_beside(split) - {trace.id for trace in traces}
    remedy = f"{split} is scored on {len(traces):,} items. Give each one id, agent and step."
    room = Room.for_items(len(traces) + len(passed_over), RECORDS_AN_ITEM, remedy)
    try:
        entries = parse_predictions(data, name, room)
        if not (for_split := [each for each in entries if each.id not in passed_over]):
            raise InputError(f"{name}: no prediction is for {split}. Check the split.")
        paired = pair_entries(for_split, traces).entries
    except InputError as error:
        # The readers speak of the options of `score`.
        cause, advice, _ = str(error).partition("Check --data")
        part = "" if split.labels_are_public else ": only its dev items are scored"
        raise InputError(cause + (f"Check the split{part}." if advice else "")) from None
    predictions = {id: entry.prediction(first_step).to_json() for id, entry in paired.items()}
    return ReportedFile(entries, predictions, plausibility_warnings(traces, paired, first_step))


def _ids_beside(split: Split) -> set[str]:
    """What a file may cover too: the benchmark's other subsets, and dev runs that did not fail."""
    successes = Success.objects.filter(split__hidden_twin=split).values_list("line", flat=True)
    ids = {json.loads(line)["id"] for line in successes}
    for subset in reportable_splits().filter(benchmark=split.benchmark).exclude(pk=split.pk):
        ids.update(open_items(subset).values_list("name", flat=True))
    return ids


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
    claim: Claim,
    name: str,
    data: bytes,
    *,
    team: Team | None = None,
    by: User | None = None,
    is_confirmed: bool = False,
) -> tuple[ReportedRun, list[str]]:
    """Store a file, with the reader's warnings returned. With no team, it is an import.

    It replaces the file for the same team or source, method, split and setting, and keeps that
    file's links where the claim has none. A publication is for good, so unless `is_confirmed` it
    raises Unconfirmed at a warning, or where the file to be replaced is another person's.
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
    file = read_reported(split, name, data, int(claim.steps_from_1))
    fields |= {"predictions": json.dumps(file.predictions), "is_withdrawn": False}
    with transaction.atomic():
        if team:
            Team.objects.select_for_update().get(pk=team.pk)
            if standing_runs().filter(team=team).exclude(**key).count() >= MAX_OF_A_TEAM:
                raise QuotaSpent(
                    f"Your team has {MAX_OF_A_TEAM} reported results, which is the limit. "
                    "Withdraw one first."
                )
        doubts = list(file.warnings)
        if earlier := standing_runs().filter(**key).first():
            fields["paper_url"] = claim.paper_url or earlier.paper_url
            fields["code_url"] = claim.code_url or earlier.code_url
            if earlier.created_by not in (None, by):
                doubts.append(
                    f"{earlier.created_by} reported {earlier.method!r} on this split and setting, "
                    "and this file would replace theirs. Another name keeps both."
                )
        if doubts and not is_confirmed:
            raise Unconfirmed(doubts, file)
        run, _ = ReportedRun.objects.update_or_create(defaults=fields, **key)
        wake_pipeline()
    return run, file.warnings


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
