"""Downloads of dev splits, counted by day (UTC)."""

from datetime import date

from django.db.models import F
from django.utils import timezone

from benchmarks.models import Split
from submissions.models import DownloadCount


def count_download(split: Split) -> None:
    today, _ = DownloadCount.objects.get_or_create(split=split, day=timezone.now().date())
    DownloadCount.objects.filter(pk=today.pk).update(count=F("count") + 1)


def downloads_by_day(split: Split) -> list[tuple[date, int]]:
    """Oldest first. A day with no download is left out."""
    return list(split.download_counts.order_by("day").values_list("day", "count"))
