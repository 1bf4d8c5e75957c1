"""Bytes to a page: main content, Markdown, links and passages. Nothing here touches a network or a browser."""

from browsergate.content.main_content import main_content
from browsergate.content.markdown import to_markdown
from browsergate.content.normalize import visible_tree
from browsergate.content.page import Link, Page, Wall
from browsergate.content.passages import Passage, passages
from browsergate.content.ranking import answering, best_passages, rank_passages, terms
from browsergate.content.reader import read

__all__ = [
    "Link",
    "Page",
    "Passage",
    "Wall",
    "answering",
    "best_passages",
    "main_content",
    "passages",
    "rank_passages",
    "read",
    "terms",
    "to_markdown",
    "visible_tree",
]
