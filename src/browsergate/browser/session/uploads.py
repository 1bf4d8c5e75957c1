"""Lets the request that carries an approved file through, so that one upload is one question."""

import base64
from collections.abc import Mapping
from contextlib import suppress

from browsergate.policy.domains import same_site
from browsergate.policy.operations import operation_of
from browsergate.policy.request_body import describe_bytes
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Site
from browsergate.policy.vocabulary import is_change_verb, split_words, word_set

_UPLOADING = word_set("upload attach add create save put submit write")


class ApprovedUploads:
    def __init__(self) -> None:
        self._site: Site | None = None
        # The size and hash of each file that has yet to be sent, by name.
        self._files: dict[str, str] = {}

    def approve(self, site: Site, files: Mapping[str, str]) -> None:
        self._files = (self._files if site == self._site else {}) | dict(files)
        self._site = site

    def clear(self) -> None:
        self._files = {}

    def take(self, request: PageRequest) -> bool:
        """Whether the request takes only approved files to the site that they were approved for. It works once."""
        if not (self._files and self._site and same_site(self._site, request.url.site)):
            return False
        operation = operation_of(request)
        words = split_words(" ".join([operation.path, *operation.names]))
        if operation.method not in ("POST", "PUT") or any(is_change_verb(w) and w not in _UPLOADING for w in words):
            return False
        names = self._carried(request)
        if not names or not names <= self._files.keys():
            return False
        self._files = {name: content for name, content in self._files.items() if name not in names}
        return True

    def _carried(self, request: PageRequest) -> set[str]:
        body = request.parsed_body
        if body.format == "multipart":
            # A part whose bytes can be seen was made by the page, and must be the very same file.
            files = (each for each in body.fields if each.file)
            return {each.file or "" if each.value in ("", self._files.get(each.file or "")) else "" for each in files}
        if not request.whole:
            return set(self._files) if len(self._files) == 1 and not request.body else set()
        contents = {describe_bytes(request.body)}
        for field in body.fields if body.format == "json" else ():
            with suppress(ValueError):
                contents.add(describe_bytes(base64.b64decode(field.value.rpartition("base64,")[2], validate=True)))
        return {name for name, content in self._files.items() if content in contents}
