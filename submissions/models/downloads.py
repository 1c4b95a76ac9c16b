"""How often data is downloaded. Nothing says by whom."""

from django.db import models

from benchmarks.models import Split


class DownloadCount(models.Model):
    split = models.ForeignKey(Split, models.CASCADE, related_name="download_counts")
    day = models.DateField()
    count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint("split", "day", name="one_count_a_day")]

    def __str__(self) -> str:
        return f"{self.count} on {self.day}"
