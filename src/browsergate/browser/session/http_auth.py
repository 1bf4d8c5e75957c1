"""Answers a site's Basic or Digest challenge with the login that the caller gave for that origin."""

from collections import deque

from browsergate.browser.actions import LoginPrompt
from browsergate.browser.page.interception import AuthChallenge
from browsergate.scope.scope import Scope


class HttpAuth:
    def __init__(self, scope: Scope) -> None:
        # The last challenge that there was no good login for.
        self.prompt: LoginPrompt | None = None
        self._scope = scope
        # Unlike a login from a URL, these are sent only when asked for, so that a Digest site never sees the password.
        self._logins: dict[str, tuple[str, str]] = {}
        self._answered: deque[str] = deque(maxlen=200)

    def set_login(self, origin: str, user: str, password: str) -> None:
        self._logins[origin] = user, password
        for secret in (password, f"{user}:{password}"):
            self._scope.redactor.add(secret)
        self._scope.signed_in = True

    def answer(self, challenge: AuthChallenge) -> tuple[str, str] | None:
        """None has the browser show the site's 401 page."""
        login = self._logins.get(challenge.origin) or self._scope.logins.get(challenge.origin)
        if login and challenge.request not in self._answered:
            self._answered.append(challenge.request)
            return login
        # Trying a wrong password again for each request could lock the account.
        self._logins.pop(challenge.origin, None)
        self.prompt = LoginPrompt(challenge.origin, challenge.scheme, challenge.realm, refused=login is not None)
        return None
