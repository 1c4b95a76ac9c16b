"""Dividing labelled traces into splits: a published benchmark's, or a maintainer's own."""

from collections.abc import Callable, Iterable, Sequence

from django.conf import settings
from django.utils.text import slugify

from benchmarks.catalogue.base import Benchmark
from benchmarks.errors import InputError
from benchmarks.models import Item, Split, SplitVersion
from benchmarks.splits.assignment import dev_questions
from benchmarks.splits.drafts import Draft, draft_items
from benchmarks.splits.names import find_alike, make_own_slug
from benchmarks.splits.storing import Origin, Sides, store_sides
from benchmarks.traces import Trace
from benchmarks.tracks import ATTRIBUTION, TRACKS


def import_benchmark(benchmark: Benchmark, traces: Sequence[Trace]) -> list[Split]:
    """Make a published benchmark's splits, or new versions of them: all, or none.

    A question is on the same side in each. Dev traces may quote GAIA, so are not for crawlers.
    """
    if not traces:
        raise InputError(
            f"That holds no trace of {benchmark.title}. Name a checkout of {benchmark.url}."
        )
    dev = _dev_questions(traces)
    divided = []
    for part in benchmark.divide(traces):
        origin = Origin(
            slug=slugify(part.slug),
            title=part.title,
            benchmark=benchmark.title,
            description=part.description,
            labels_are_public=True,
            track=part.track,
        )
        if own := Split.objects.filter(slug=origin.slug, labels_are_public=False).first():
            raise InputError(f"{part.title} would replace your own split {own.title!r}.")
        drafts = draft_items(part.traces, TRACKS[part.track], probe_key=settings.SPLIT_KEY)
        divided.append(_divide(origin, drafts, dev))
    return store_sides(divided)


def import_own(
    title: str,
    traces: Iterable[Trace],
    *,
    description: str = "",
    with_dev: bool = False,
    is_private: bool = False,
    ask: Callable[[str], None] = lambda question: None,
) -> Split:
    """Make a further hidden split, or a new version of the one with this name.

    `ask` is told first if that would change a split or resemble one, and raises to stop it.
    A split that is there keeps its title and whether it is private.
    """
    slug = make_own_slug(title)
    drafts = draft_items(traces, ATTRIBUTION)
    old = Split.objects.filter(slug=slug).first()
    if question := _ask_about_replacing(old, drafts) if old else _ask_about_likeness(slug):
        ask(question)
    if old:
        title, is_private = old.title, old.is_private
    origin = Origin(slug, title, benchmark=slug, description=description, is_private=is_private)
    sides = Sides(origin, drafts, None)
    if with_dev or (old and old.dev_twin):
        sides = _divide(origin, drafts, _dev_questions(drafts))
    return store_sides([sides])[0]


def _ask_about_replacing(old: Split, drafts: Sequence[Draft]) -> str:
    parts = [part for part in (old, old.dev_twin) if part]
    new = {draft.name: (draft.input.digest, draft.truth.digest) for draft in drafts}
    if _list_items([part.upstream for part in parts]) == new:
        return ""  # Importing what was last imported changes nothing.
    now = _list_items([part.version for part in parts])
    dropped = sorted(now.keys() - new.keys())
    example = f" (such as {dropped[0]!r})" if dropped else ""
    changed = sum(now[name] != new[name] for name in now.keys() & new.keys())
    return (
        f"This would replace the {'private' if old.is_private else 'public'} split {old.title!r} "
        f"with a new version. Of its {len(now)} items, {len(dropped)} would be dropped{example} "
        f"and {changed} changed, and {len(new.keys() - now.keys())} would be added. Entries need "
        "a new run on new traces."
    )


def _list_items(versions: Sequence[SplitVersion]) -> dict[str, tuple[str, str]]:
    rows = Item.objects.filter(version__in=versions).values_list("name", "input", "truth")
    return {name: (input, truth) for name, input, truth in rows}


def _ask_about_likeness(slug: str) -> str:
    titles = dict(Split.objects.filter(is_hidden=True).values_list("slug", "title"))
    if alike := find_alike(slug, titles):
        return (
            f"This would make a split of its own beside {titles[alike]!r}, and drop nothing. "
            "For a new version of that split, give its name exactly."
        )
    return ""


def _dev_questions(traces: Sequence[Trace | Draft]) -> set[str]:
    # A question never changes sides; one that was ever dev can no longer count as hidden.
    sides = Item.objects.order_by("-version__split__is_hidden")
    rows = sides.values_list("group", "version__split__is_hidden").distinct()
    return dev_questions(settings.SPLIT_KEY, traces, {group: not hid for group, hid in rows})


def _divide(origin: Origin, drafts: Sequence[Draft], dev: set[str]) -> Sides:
    hidden = [draft for draft in drafts if draft.group not in dev]
    if len(hidden) in (0, len(drafts)):
        raise InputError(
            f"{origin.title} would have no {'dev' if hidden else 'hidden'} traces: about a quarter "
            "of the questions go to dev, and one that was imported before keeps its side. "
            "Add traces of new questions."
        )
    return Sides(origin, hidden, [draft for draft in drafts if draft.group in dev])
