"""Predictions that were made elsewhere."""

from django.db import models

from benchmarks.models import Split
from benchmarks.tracks import Setting
from submissions.models.accounts import Team, User
from submissions.models.submissions import WEB_LINK


class ReportedRun(models.Model):
    """A team's own file, or somebody else's that a maintainer imported and credits."""

    split = models.ForeignKey(Split, models.PROTECT, related_name="reported_runs")
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="reported_runs")
    source = models.CharField(
        max_length=300, blank=True, help_text="Public. Whose predictions they are, and from where."
    )
    method = models.CharField("method name", max_length=80)
    paper_url = models.URLField("paper link", blank=True, validators=[WEB_LINK])
    code_url = models.URLField("code link", blank=True, validators=[WEB_LINK])
    setting = models.CharField(
        max_length=20, blank=True, choices=[(each.value, each.label) for each in Setting]
    )
    predictions = models.TextField(help_text="JSON: item name → agent and step.")
    is_withdrawn = models.BooleanField(default=False)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(team__isnull=True) ^ models.Q(source=""),
                name="a_team_or_a_credited_source",
            ),
            models.UniqueConstraint(
                fields=["team", "split", "method", "setting"], name="one_report_of_a_team"
            ),
            models.UniqueConstraint(
                fields=["source", "split", "method", "setting"],
                condition=models.Q(team=None),
                name="one_report_of_a_source",
            ),
        ]

    def __str__(self) -> str:
        return self.method
