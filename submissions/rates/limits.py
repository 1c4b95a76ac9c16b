"""Every rate limit. docs/security.md states them."""

from datetime import timedelta

from submissions.rates.counting import ProcessLimit, SharedLimit

_BRIEF, _HOUR = timedelta(minutes=5), timedelta(hours=1)

# One address runs out long before the account does, so it cannot lock the owner out.
GUESSES_AT_AN_ACCOUNT = SharedLimit("failed sign-ins to this account from your address", 10, _BRIEF)
GUESSES_OF_AN_ADDRESS = SharedLimit("failed sign-ins from your address", 30, _BRIEF)
GUESSES_FROM_ANYWHERE = SharedLimit("failed sign-ins to this account", 50, _BRIEF)
PASSWORD_CHANGES = SharedLimit("attempts to change your password", 10, _BRIEF)
SIGN_UPS = SharedLimit("attempts to sign up from your address", 30, _HOUR)
RESETS_OF_AN_ADDRESS = SharedLimit("password resets from your address", 20, _HOUR)
RESETS_OF_AN_EMAIL = SharedLimit("password resets for this email address", 5, _HOUR)
INVITATIONS = SharedLimit("invitations", 100, _HOUR)
UPLOADS = SharedLimit("uploads by your team", 120, _HOUR)
SUBMISSIONS = SharedLimit("attempts to submit by your team", 120, _HOUR)
API_CALLS_OF_AN_ADDRESS = ProcessLimit("API requests from your address", 3000)
API_CALLS_OF_AN_ACCOUNT = ProcessLimit("API requests by your account", 1500)
