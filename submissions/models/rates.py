"""What rate limits have counted."""

from django.db import models


class RateWindow(models.Model):
    key = models.CharField(
        max_length=64, primary_key=True, help_text="A keyed digest, so no address is stored."
    )
    count = models.IntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.count} until {self.ends_at}"
