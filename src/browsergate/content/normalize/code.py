"""Code blocks become their bare text and language, without highlighting, line numbers or copy buttons."""

from itertools import chain, islice

from turbohtml import Element, Text

from browsergate.content.class_index import ClassIndex
from browsergate.content.patterns import lazy_compile

_GUTTERS = (
    *("linenos", "lineno", "linenodiv", "gutter", "rouge-gutter", "line-numbers-rows", "line-number", "linenumber"),
    *("ln", "lnt", "hljs-ln-numbers", "blob-num", "react-syntax-highlighter-line-number", "line-numbers-wrapper"),
)
_NUMBERS = lazy_compile(r"[\d\s]*")
_LANGUAGE = lazy_compile(r"(?:\b(?:language|lang|highlight-source|highlight)-|brush: ?|sourceCode )([\w+#]+)")
_NO_LANGUAGE = ("default", "none", "text", "plain", "plaintext")
_LINE = "div, p, tr, .line, .code-line, .token-line, [data-line]"


def flatten_code(body: Element, classes: ClassIndex) -> None:
    for gutter in classes.named(*_GUTTERS):
        if _NUMBERS.fullmatch(gutter.text) and gutter.closest("pre, code, table, [class*=lang]"):
            gutter.extract()
    for listing in {cell.closest("table") for cell in classes.named("blob-code")}:
        if listing:
            listing.text = "\n".join(cell.text.strip("\n") for cell in listing.select(".blob-code"))
            listing.tag = "pre"
    for code in body.select("div > code:not(pre *)"):
        if _stands_as_block(code):
            code.tag = "pre"
    # An API signature is code, however its parts are styled.
    for signature in classes.named("sig"):
        if signature.tag == "dt":
            signature.text = " ".join(signature.remove("a.headerlink, .viewcode-link").text.split())
            signature.wrap_children(Element("code"))
    for block in body.select("td pre"):
        _drop_number_column(block)
    for block in reversed(body.select("pre")):
        language = _language(block)
        block.text = _source(block)
        block.attrs["class"] = f"language-{language}" if language else ""
    body.strip_tags("code span")


def _stands_as_block(code: Element) -> bool:
    has_lines = "\n" in code.text.strip() or code.select_one("br") is not None
    return has_lines and not any(each.text.strip() for each in chain(code.previous_siblings, code.next_siblings))


def _drop_number_column(block: Element) -> None:
    cell = block.closest("td")
    before = cell and next((each for each in islice(cell.previous_siblings, 2) if isinstance(each, Element)), None)
    if before and before.select_one("pre") and _NUMBERS.fullmatch(before.text):
        before.clear()


def _language(block: Element) -> str | None:
    for element in (block.select_one("code"), block, *islice(block.ancestors, 2)):
        if isinstance(element, Element):
            named = element.attr("data-language") or element.attr("data-lang")
            if found := _LANGUAGE.search(f"lang-{named}" if named else element.attr("class") or ""):
                return None if found[1] in _NO_LANGUAGE else found[1]
    return None


def _source(block: Element) -> str:
    if not block.select_one("br, div, p, tr, button") and "\n" in (text := block.text).strip():
        return text
    block.remove("button")
    for line_break in block.select("br"):
        line_break.replace_with(Text("\n"))
    for line in reversed(block.select(_LINE)):
        after = line.next_sibling
        if not line.text.endswith("\n") and not (isinstance(after, Text) and after.data.startswith("\n")):
            line.append(Text("\n"))
    return block.text
