"""Bytes to a page: main content, Markdown, links and passages. Nothing here touches a network or a browser."""

from browsergate.content.css.sheets import StyleSheet
from browsergate.content.formats.kinds import is_binary_document
from browsergate.content.js_detection.summary import ScriptSummary
from browsergate.content.js_detection.values import script_render_reason
from browsergate.content.main_content import main_content
from browsergate.content.markdown import to_markdown
from browsergate.content.normalize import visible_tree
from browsergate.content.page import Link, Page, Picture, SourceHook, Wall
from browsergate.content.passages import Passage, passages
from browsergate.content.ranking import answering, best_passages, rank_passages, terms
from browsergate.content.reader import read, style_sheet_urls

__all__ = [
    "Link",
    "Page",
    "Passage",
    "Picture",
    "ScriptSummary",
    "SourceHook",
    "StyleSheet",
    "Wall",
    "answering",
    "best_passages",
    "is_binary_document",
    "main_content",
    "passages",
    "rank_passages",
    "read",
    "script_render_reason",
    "style_sheet_urls",
    "terms",
    "to_markdown",
    "visible_tree",
]
