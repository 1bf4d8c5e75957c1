"""The sign-in cookie, and keeping it from other servers on the same host.

Browsers send a cookie to every port of its host, so over plain HTTP any local server could collect it. There the
cookie is bound to a secret path, its door, and the door is kept in local storage, which is private to one port.
"""

import re

from starlette.requests import Request
from starlette.responses import Response

from browsergate.store.audit import digest

ROOT = "/console"
DOOR = re.compile(rf"{ROOT}/~[\da-f]{{24}}(?=/)")


def csrf_token(secret: str) -> str:
    return digest(f"csrf {secret}")


class LoginCookies:
    def __init__(self, base_url: str) -> None:
        self.secure = base_url.startswith("https:")

    def root(self, secret: str) -> str:
        """What the paths of this sign-in start with."""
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
