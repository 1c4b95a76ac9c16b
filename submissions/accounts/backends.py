from typing import Any

from django.contrib.auth.backends import AllowAllUsersModelBackend

from submissions.models import User


class Backend(AllowAllUsersModelBackend):
    """Checks an inactive account's password, so that signing in can say why it is refused.

    Callers of `authenticate` must check `is_active`. Sessions of inactive accounts end here.
    """

    def get_user(self, user_id: Any) -> User | None:
        return User.objects.filter(pk=user_id, is_active=True).select_related("team").first()
