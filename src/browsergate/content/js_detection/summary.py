"""What one script could change, judged from its text without running it."""

from dataclasses import dataclass
from typing import Self

from browsergate.content.patterns import lazy_compile

# A page's own code is short. Longer scripts are libraries and data, which mention everything.
MAX_OWN_SCRIPT_LENGTH = 20_000
# Stands for the `html` and `body` elements, whose classes can show and hide anything.
ROOT = ":root"

WRITES = lazy_compile(
    r"\.(?:(?:innerHTML|outerHTML|textContent|innerText) *\+?=[^=]|append|prepend|html\(|text\(|load\(|mount\(|render\("
    r"|insertAdjacent|replaceChildren|replaceWith|insertRow|attachShadow|write(?:ln)?\()"
)
_REPLACES_TEXT = lazy_compile(
    r"\.(?:innerHTML|outerHTML|textContent|innerText|nodeValue|(?:firstChild|lastChild|childNodes\[\d\])\.data)"
    r" *\+?=(?!=)|\.(?:text|html|replaceChildren|replaceWith)\([^)]"
)
_SHOWS_OR_HIDES = lazy_compile(
    r"\.(?:(?:hidden|className|style\.(?:display|visibility)|dataset\.\w+) *\+?=(?!=)|classList\.(?:add|remove|toggle)"
    r"|(?:remove|removeChild|hide|show|(?:add|remove|toggle)(?:Class|Attribute)|setAttribute)\()"
)
# The `js` and `no-js` classes are on most sites, and say nothing of prices.
_RESTYLES_ROOT = lazy_compile(
    r"""(?:documentElement|document\.body|\(["'](?:html|body)["']\))"""
    r"""\.(?:class|dataset|setAttribute|(?:add|remove|toggle)Class)(?![^;\n]{0,120}\bjs\b)"""
)
_BY_ID = lazy_compile(r"""getElementById\(\s*["'`]([\w-]+)""")
_BY_CLASS = lazy_compile(r"""getElementsByClassName\(\s*["'`]([\w-]+)""")
_BY_SELECTOR = lazy_compile(r"""\(\s*["'`]([\w\s>,*-]{0,40}+[#.\[][a-zA-Z_][^()\n`]{0,120}?)["'`]\s*[,)]""")
_SELECTOR_PART = lazy_compile(r"[#.\[][\w-]+")
# Ways to reach an element without its id or class.
_WALKS_TREE = lazy_compile(
    r"""getElementsByTagName\(["'](?!script|head)|(?:querySelector(?:All)?|\$|jQuery)\(\s*["'`](?!script|head|meta|link)[a-z]"""
    r"""[\w\s>,]*["'`]|\.(?:rows|cells|children|childNodes)\[|\.(?:first|last)(?:Element)?Child\b"""
    r"|\.(?:next|previous)(?:Element)?Sibling|createTreeWalker|customElements\.define"
)
# An element's id is also a global variable.
_VARIABLE = lazy_compile(r"[\w$]+$")
_REQUESTS = lazy_compile(r"fetch\(|XMLHttpRequest|\$\.(?:get|ajax|post)|axios|WebSocket|EventSource")
_TAKES_OVER = lazy_compile(r"hydrateRoot|createRoot|ReactDOM\.|create(?:SSR)?App\b|new Vue\(|customElements\.define")
_IMPORTS = lazy_compile(r"""import(?:\s*\(?\s*|[\w\s{},*$]{1,200}+)["'][./]""")
# A script of the site's own is added by a relative address. Cloudflare adds its own under /cdn-cgi/.
_ADDS_SCRIPT = lazy_compile(r"""(?:\.src *= *|getScript\()["'`](?!https?:|//|/cdn-cgi/)[\w./-]{1,200}\.m?js\b""")


@dataclass(frozen=True, slots=True)
class ScriptSummary:
    """What a script could change. It names elements as `#id`, `.class` and `[attribute`."""

    # What it looks up, if it writes to the page at all.
    targets: frozenset[str]
    # What it looks up, if it shows, hides or removes anything.
    toggles: frozenset[str]
    # Whether it may write somewhere that `targets` does not show.
    unpredictable: bool

    @classmethod
    def parse(cls, code: bytes | str) -> Self:
        code = code if isinstance(code, str) else code.decode(errors="replace")
        is_own = len(code) < MAX_OWN_SCRIPT_LENGTH
        replaced = [match.start() for match in _REPLACES_TEXT.finditer(code)]
        toggled = [match.start() for match in _SHOWS_OR_HIDES.finditer(code)] if is_own else []
        writes = bool(replaced or WRITES.search(code))
        named = _looked_up(code) if writes or toggled else set()
        root = {ROOT} if toggled and _RESTYLES_ROOT.search(code) else set()
        return cls(
            frozenset(named | _variables(code, replaced) if writes else ()),
            frozenset(named | root | _variables(code, toggled) if toggled else ()),
            bool(
                (replaced and is_own and (_REQUESTS.search(code) or _WALKS_TREE.search(code)))
                or (_TAKES_OVER.search(code) and _REQUESTS.search(code))
                or _IMPORTS.search(code)
                or (is_own and _ADDS_SCRIPT.search(code))
            ),
        )


def _looked_up(code: str) -> set[str]:
    return {
        *(f"#{name}" for name in _BY_ID.findall(code)),
        *(f".{name}" for name in _BY_CLASS.findall(code)),
        *_SELECTOR_PART.findall(" ".join(_BY_SELECTOR.findall(code))),
    }


def _variables(code: str, ends: list[int]) -> set[str]:
    return {f"#{name}" for end in ends for name in _VARIABLE.findall(code[max(0, end - 40) : end])}
