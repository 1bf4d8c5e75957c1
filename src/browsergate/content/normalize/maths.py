"""Formulas become TeX between dollar signs, once each, whichever library drew them."""

from turbohtml import Element, Text

from browsergate.content.class_index import ClassIndex
from browsergate.content.visible_text import child_elements

_FORMS = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "mover": "{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}
_SEPARATORS = {"mtable": r" \\ ", "mtr": " & "}
_MAX_DEPTH = 40
# An element of its own, so that the writer can leave the backslashes in it alone.
TEX = "tex-math"


def spell_maths(body: Element, classes: ClassIndex) -> None:
    for formula in body.select('math, script[type^="math/tex"]'):
        if formula.tag == "script":
            tex, display = formula.text, "mode=display" in (formula.attr("type") or "")
        else:
            source = formula.select_one('annotation[encoding="application/x-tex"]')
            tex = source.text if source else formula.attr("alttext") or _tex(formula, 0)
            display = formula.attr("display") == "block"
        # These wrappers also hold a drawing of the formula, as styled glyphs or as an image.
        _spell(formula.closest(".katex, mjx-container, .mwe-math-element") or formula, tex, display)
    for drawing in classes.named("MathJax_Preview", "MathJax", "MathJax_SVG", "MathJax_CHTML"):
        if not drawing.select_one(TEX):
            drawing.extract()
    for waiting in classes.named("math", "arithmatex"):
        if (text := waiting.text.strip()).startswith(("\\(", "\\[")):
            _spell(waiting, text[2:-2], display=text[1] == "[")


def _spell(drawn: Element, tex: str, display: bool) -> None:
    """The element keeps its attributes, by which it may be hidden."""
    fence = "$$" if display else "$"
    drawn.clear()
    drawn.tag = "p" if display else "span"
    drawn.append(Element(TEX, children=[Text(f"{fence}{' '.join(tex.split())}{fence}")]))


def _tex(element: Element, depth: int) -> str:
    children = [child for child in child_elements(element) if "annotation" not in child.tag]
    if not children or depth > _MAX_DEPTH:
        return element.text.strip()
    parts = [_tex(child, depth + 1) for child in children]
    form = _FORMS.get(element.tag, "")
    if form.startswith("{") and len(parts) == form.count("{}"):
        return form.format(parts[0], *(part if len(part) == 1 else f"{{{part}}}" for part in parts[1:]))
    if form.startswith("\\") and len(parts) == 2:
        return form.format(*parts)
    joined = _SEPARATORS.get(element.tag, "").join(parts)
    return {"msqrt": rf"\sqrt{{{joined}}}", "mtable": rf"\begin{{matrix}}{joined}\end{{matrix}}"}.get(
        element.tag, joined
    )
