"""People and their teams."""

from django.contrib.auth.models import AbstractUser
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models.functions import Lower


class Team(models.Model):
    name = models.CharField(max_length=80, help_text="Shown on the board.")
    hidden_run_quota = models.PositiveIntegerField(
        null=True, blank=True, help_text="Hidden runs on each split. Empty: the instance's default."
    )
    budget = models.DecimalField(
        "model budget ($)",
        max_digits=11,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="In all, spent or not. Empty: the team cannot use models, not even free ones.",
    )
    is_reference = models.BooleanField(
        "enters the reference methods",
        default=False,
        help_text="A board lists each of its methods by default, not only its best.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="one_team_a_name",
                violation_error_message="A team has this name. Ask one of its members to invite "
                "you, or choose another.",
            )
        ]

    def __str__(self) -> str:
        return self.name


class User(AbstractUser):
    """`is_staff` marks a maintainer. One team per account, so that quota cannot be pooled."""

    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="members")
    is_labeller = models.BooleanField("labeller", default=False, help_text="Reads hidden items.")
    wants_notices = models.BooleanField(default=True, help_text="Mail when a submission ends.")

    class Meta:
        constraints = [
            models.UniqueConstraint(Lower("username"), name="one_user_a_name"),
            models.CheckConstraint(
                condition=models.Q(is_labeller=False) | models.Q(team=None),
                name="a_labeller_has_no_team",
                violation_error_message="A labeller reads hidden items, so cannot be in a team.",
            ),
        ]


class Invitation(models.Model):
    """A link that one person can use once. Only its digest is stored."""

    token_digest = models.CharField(max_length=64, unique=True)
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="invitations")
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="invitations")
    is_for_labeller = models.BooleanField(default=False)
    email = models.EmailField(blank=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.email or "anyone with the link"
