"""Shows where a long text was changed, in place of its start."""

import re
from difflib import SequenceMatcher

from browsergate.browser.actions.page_text import shared_prefix

_CONTEXT = 50
_MAX_QUOTED = 300
_MAX_PASSAGES = 8
# Comparing is quadratic at worst, so past this the whole changed middle is one passage.
_MAX_COMPARED_LINES = 2000
_LAST_WORD, _FIRST_WORD = re.compile(r"\w{0,40}\Z"), re.compile(r"\w{0,40}")


def describe_changes(before: str, after: str) -> str:
    """Each changed passage in its context, as in `…costs [151 → 175] euros…`."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    passages = [(before, after)]
    if max(len(old), len(new)) <= _MAX_COMPARED_LINES:
        opcodes = SequenceMatcher(None, old, new).get_opcodes()
        passages = [("".join(old[a:b]), "".join(new[c:d])) for tag, a, b, c, d in opcodes if tag != "equal"]
    shown = [_passage(*each) for each in passages[:_MAX_PASSAGES]]
    if len(passages) > _MAX_PASSAGES:
        shown.append(f"and {len(passages) - _MAX_PASSAGES} more changes that are not shown")
    return "; ".join(shown)


def excerpt_around(text: str, part: str) -> str:
    start = text.index(part)
    return _in_context(text[:start], f"[{cut(part, _MAX_QUOTED)}]", text[start + len(part) :])


def cut(text: str, length: int) -> str:
    """Keeps both ends, since an addition is usually at the end."""
    text = text.encode(errors="replace").decode()
    if len(text) <= length:
        return text
    tail = length // 4
    return f"{text[: length - tail]}… ({len(text) - length:,} more characters) …{text[-tail:]}"


def _passage(old: str, new: str) -> str:
    head = old[: shared_prefix(old, new)]
    # Whole words are shown as changed.
    head = head[:-_CONTEXT] + _LAST_WORD.sub("", head[-_CONTEXT:], count=1)
    old, new = old[len(head) :], new[len(head) :]
    tail = _FIRST_WORD.sub("", old[len(old) - shared_prefix(old[::-1], new[::-1]) :], count=1)
    old, new = (cut(each.removesuffix(tail), _MAX_QUOTED) for each in (old, new))
    return _in_context(head, f"[{old or 'nothing'} → {new or 'nothing'}]", tail)


def _in_context(head: str, middle: str, tail: str) -> str:
    start = f"…{head[-_CONTEXT:]}" if len(head) > _CONTEXT else head
    return start + middle + (f"{tail[:_CONTEXT]}…" if len(tail) > _CONTEXT else tail.rstrip())
