"""The one function that publishes. No hidden score reaches a team or the public but by it."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from benchmarks.hashing import digest, digest_text
from benchmarks.models import SplitVersion
from judges.models import Bench
from judges.scores import Scorer
from leaderboard.boards.counted_items import read_counted_items
from leaderboard.boards.documents import BoardDocument, Entry, ItemSet
from leaderboard.boards.lookup import read_live
from leaderboard.boards.storage import pack
from leaderboard.models import Board, Publication
from leaderboard.publishing.audit_summaries import audit_summary
from leaderboard.publishing.baselines import baseline_rows, best_constant_scores
from leaderboard.publishing.entries import (
    Scored,
    make_entry,
    rank_entries,
    read_ranking_marks,
    score_candidates,
)
from leaderboard.publishing.item_sets import ItemSets
from leaderboard.publishing.renderings import render_board
from leaderboard.publishing.reuse import Earlier, list_digests
from leaderboard.publishing.sources import Candidate, Sources, gather_sources
from leaderboard.publishing.withdrawals import withdrawals
from submissions.intake.batches import notify_again
from submissions.models import Run, Score, Submission
from submissions.self_reported.results import reported_on

REVIEWED = (Run.Withheld.HELD, Run.Withheld.EXCLUDED)


def publish(board: Board, sets: ItemSets) -> None:
    """If its sources have changed, release the scores that pass the gates, and switch the board.

    The gates: a version waits for its audit, and leaves out items with an open blocking flag; a
    submission waits for the audit of each hidden run, and is held while one has an open flag;
    a judged score waits until the newest version of the boards' judge has passed calibration.
    """
    # Looking takes no lock, as it would hold up every writer on SQLite.
    sources = gather_sources(board, sets) if sets.are_audited else None
    if sources and sources.digest() == board.sources:
        return
    with transaction.atomic():
        locked = Board.objects.select_for_update().get(pk=board.pk)
        if (locked.sources, locked.stamp) != (board.sources, board.stamp):
            # Another process has published meanwhile, perhaps from newer sources than these.
            publish(locked, ItemSets(locked.split, upstream=locked.is_upstream))
        elif sources is None:
            _drop_withdrawn(locked)
        # A run that is not scored yet must not be told "needs a run".
        elif all(sets.hidden_version.pk in each.scores for each in sources.candidates):
            _publish_from(sources, locked, sets)


def _publish_from(sources: Sources, board: Board, sets: ItemSets) -> None:
    earlier = Earlier(board, sources)
    changed = score_candidates(list(filter(earlier.has_changed, sources.candidates)), sets)
    if not board.is_upstream:
        _release(changed, sets)
    entries = earlier.list_entries()
    entries += [make_entry(each, sets) for each in changed if _is_shown(each.candidate, sets)]
    _add_judged_scores(entries, sources, sets)
    document = _rank(board, sources, entries, sets, earlier)
    board.sources, board.made_from = sources.digest(), list_digests(sources)
    counted = {item_set: items.model_dump() for item_set, items in sources.counted.items()}
    _store(board, sets.hidden_version, document, counted, earlier.list_stored())


def _why_withheld(candidate: Candidate, sets: ItemSets) -> str:
    return candidate.withheld or ("" if sets.sizes()["hidden"] else Run.Withheld.NO_ITEMS)


def _is_shown(candidate: Candidate, sets: ItemSets) -> bool:
    return candidate.is_public and not _why_withheld(candidate, sets)


def _release(scored: Sequence[Scored], sets: ItemSets) -> None:
    """Show each team its own hidden result, or why it is withheld, and tell it of a review."""
    for each in scored:
        score, why = each.scores[sets.hidden_version.pk], _why_withheld(each.candidate, sets)
        result = None
        if not why and "hidden" in each.results:
            result = each.results["hidden"].model_dump()
        if (score.result, score.withheld) != (result, why):
            Score.objects.filter(pk=score.pk).update(result=result, withheld=why)
        is_first = score.version_id == each.run.version_id  # A new version is no news.
        was_reviewed = score.withheld in REVIEWED
        if why != score.withheld and (was_reviewed or (why in REVIEWED and is_first)):
            notify_again(each.candidate.submission)


def _add_judged_scores(entries: Sequence[Entry], sources: Sources, sets: ItemSets) -> None:
    if sources.judging is None or sources.judging.standing.state != "published":
        return
    judge = Bench.load().judge
    assert judge is not None
    scorer = Scorer(judge, sets.hidden_version, sets.blocked["hidden"])
    runs = {each.submission: each.run for each in sources.candidates}
    for entry in entries:
        if entry.judged is None and "hidden" in entry.results:
            entry.judged = scorer.score(Run.objects.defer("plan").get(pk=runs[entry.submission]))


def _rank(
    board: Board, sources: Sources, entries: Sequence[Entry], sets: ItemSets, earlier: Earlier
) -> BoardDocument:
    """Rank the entries, and put the board together around them."""
    shown = [each for each in sources.candidates if _is_shown(each, sets)]
    withheld = {each.submission: _why_withheld(each, sets) for each in sources.candidates}
    metrics, marks = sets.track.metrics, read_ranking_marks(shown, sets)
    bar = best_constant_scores(sets)
    return BoardDocument(
        track=board.split.track,
        track_version=sets.track.version,
        split=sources.split,
        audit=None if board.is_upstream else audit_summary(board, sets),
        setting=board.setting,
        metrics={metric.key: metric.title for metric in metrics},
        scopes=sets.sizes(),
        breakdown_scope=sets.breakdown_set,
        judging=sources.judging.standing if sources.judging else None,
        baselines=earlier.find_baselines() or baseline_rows(sets),
        entries=rank_entries(entries, metrics[0], marks, sets.groups["hidden"], bar),
        withdrawn=withdrawals(board, earlier.document, {e.submission for e in entries}, withheld),
        reported=reported_on(board.split, board.setting),
    )


def _store(
    board: Board,
    version: SplitVersion,
    document: BoardDocument,
    counted: Mapping[ItemSet, object],
    stored_as: Mapping[int, int],
) -> None:
    """Switch the board to the document. It is a new publication unless one says the same."""
    stored = pack(document, stored_as)
    substance = digest([stored.digest_substance(), counted])
    board.current = board.publications.filter(substance=substance).first()
    if board.current is None:
        body = stored.without_judging().model_dump_json()
        board.current = Publication.objects.create(
            board=board, version=version, body=body, substance=substance, bases=counted
        )
    board.live = stored.model_dump_json()
    board.stamp = digest_text(board.live)
    board.save()
    render_board(board, document)


def _drop_withdrawn(board: Board) -> None:
    """Take off the board what teams took back while a new version waits for its audit."""
    if (current := board.current) is None:
        return
    document, stored_as = read_live(board.pk)
    shared = dict(Submission.objects.filter(is_public=True).values_list("pk", "is_shared"))
    kept = [entry for entry in document.entries if entry.submission in shared]
    for entry in kept:
        entry.is_shared &= shared[entry.submission]
    if len(kept) < len(document.entries):
        document.withdrawn = withdrawals(board, document, {e.submission for e in kept}, {})
        if counted := read_counted_items(current, "hidden"):
            marks = counted.marks([entry.submission for entry in kept], board.setting)
            kept = rank_entries(kept, document.headlines[0], marks, counted.groups)
    document.entries, board.sources = kept, ""
    _store(board, current.version, document, current.bases, stored_as)
