"""The console's session cookie.

Browsers send a cookie to every port of its host, so over plain HTTP any local server could collect it. There the cookie
is bound to a secret path, and that path is kept in local storage, which is private to one port.
"""

import re

from starlette.requests import Request
from starlette.responses import Response

from browsergate.store.audit import digest

ROOT = "/console"
SECRET_PATH = re.compile(rf"{ROOT}/~[\da-f]{{24}}(?=/)")


def csrf_token(secret: str) -> str:
    return digest(f"csrf {secret}")


class LoginCookies:
    def __init__(self, base_url: str) -> None:
        self.secure = base_url.startswith("https:")

    def root(self, secret: str) -> str:
        """Returns the prefix of all console paths for this login."""
        return ROOT if self.secure else f"{ROOT}/~{digest(f'door {secret}')[:24]}"

    def read(self, request: Request) -> str | None:
        root = request.scope["root_path"]
        secret = request.cookies.get(self._name(root))
        return secret if secret and self.root(secret) == root else None

    def write(self, response: Response, secret: str, seconds: float) -> None:
        root = self.root(secret)
        path = "/" if self.secure else f"{root}/"
        value = secret if seconds else ""
        response.set_cookie(self._name(root), value, int(seconds), path=path, secure=self.secure, httponly=True)

    def _name(self, root: str) -> str:
        # A name that another port cannot know is one that it cannot shadow.
        return "__Host-browsergate" if self.secure else f"browsergate-{root[-12:].lstrip('/')}"
