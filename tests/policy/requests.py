"""Short ways to write the requests in the tables of cases."""

import json

from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Url


def at(path):
    return Url.parse(path if "://" in path else f"https://shop.example{path}")


def request(line, body=None, kind="Fetch", whole=True, **headers):
    """`line` is a path, with or without a method before it. A text body is a form, and any other is sent as JSON."""
    method, _, path = line.rpartition(" ")
    media_type = "application/x-www-form-urlencoded" if isinstance(body, str) else "application/json"
    content = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
    named = {"content-type": media_type} | {name.replace("_", "-"): value for name, value in headers.items()}
    return PageRequest(method or "POST", at(path), kind, named, b"" if body is None else content, whole)
