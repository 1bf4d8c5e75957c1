"""Recognises a control or an address that says that it changes something, whatever method it then uses."""

import re
from typing import Literal
from urllib.parse import unquote

from browsergate.policy.operations import is_id
from browsergate.policy.urls import Url

# Whom a site takes the reader for. An anonymous reader can change least on a public site.
Audience = Literal["signed-in", "private", "public"]

_VERBS = "delete|remove|destroy|purge|trash|buy|unsubscribe|deactivate|revoke|(?:log|sign)[ _-]?(?:out|off)"
# In an address these are as often the name of a page.
_LABEL_VERBS = (
    "erase|wipe|terminate|order now|close (?:my )?account|move to (?:the )?(?:trash|bin)|empty (?:the )?(?:trash|bin)"
    "|(?:place|confirm|cancel|submit) (?:my |the |this |your )?(?:order|subscription|booking|payment|account|plan)"
    "|löschen|entfernen|kaufen|abbestellen|kündigen|supprimer|acheter|se désabonner|eliminar|borrar|comprar"
    "|darse de baja|elimina|acquista|excluir|verwijderen|kopen|usuń|удалить|купить"
)
# These also begin the names of pages, such as "Purchase orders" and "Pay scales".
_NOUN_VERBS = "purchase|pay|approve"
# Too common to put to a person, but a crawl loses little by leaving them.
_DOUBTFUL_VERBS = "cancel|disable|confirm|approve|reject|archive|reset|clear|toggle|vote|add[ _-]?to[ _-]?cart"

_LEAD_IN = r"^\W*(?:yes\W+|permanently |confirm |click here to |one.click )?"
_LEADING_VERB = re.compile(rf"{_LEAD_IN}(?:(?P<noun>{_NOUN_VERBS})|{_VERBS}|{_LABEL_VERBS})\b(?!\()")
_TRAILING_VERB = re.compile(r"\b(?:löschen|kaufen|kündigen|verwijderen)\W*$|削除|購入|删除|购买|退订")
_DOUBTFUL_LABEL = re.compile(rf"{_LEAD_IN}(?:{_DOUBTFUL_VERBS}|mark as \w+)\W*$")
_DETERMINERS = frozenset({"all", "this", "these", "my", "me", "selected", "now", "from", "everything", "permanently"})
_ADDRESS = re.compile(rf"(?:^|[/=&?])(?:{_VERBS})(?:$|[/=&?._])")
# `/deleteUser?id=7` and `/item_delete.php?id=7` act, but `/remove-a-stain` is a page.
_COMPOUND_ADDRESS = re.compile(
    r"(?:^|[/=])(?:(?:delete|remove)[a-z_-]{2,16}|[a-z]{2,16}[_-](?:delete|remove))(?:\.\w+)?[?&]"
)
_DOUBTFUL_ADDRESS = re.compile(
    rf"/\d+/(?:{_DOUBTFUL_VERBS})/?\?|[?&](?:action|do|op|cmd)=(?:{_DOUBTFUL_VERBS})|add-to-cart="
)
_SEARCH_PARAMETER = re.compile(r"(?:^|(?<=&))(?:q|s|query|search|term|next|redirect\w*|return\w*|title|tag)=[^&]*")
_ID_PARAMETER = re.compile(r"(?:^|&)\w*id=\w", re.IGNORECASE)
_ASSET = re.compile(r"\.(?:svg|png|gif|jpe?g|webp|avif|ico|css|m?jsx?|tsx?|vue|map|woff2?|ttf|wasm)$", re.IGNORECASE)
_STATIC_PAGE = re.compile(r"\.(?:html?|md|rst|txt|pdf)$", re.IGNORECASE)
_MAX_LABEL_LENGTH = 80


def is_destructive_control(label: str, href: Url | None = None) -> bool:
    """Whether the label is a command. `href` is the address of a link, whose label may instead be a page's title."""
    text = label.strip().lower()
    if len(text) > _MAX_LABEL_LENGTH:
        return False
    verb = _LEADING_VERB.search(text)
    if verb is None:
        return bool(_TRAILING_VERB.search(text)) and (href is None or len(text.split()) <= 3)
    if href is None:
        return True
    rest = re.findall(r"[^\W\d]+", text[verb.end() :])
    if not rest or (len(rest) <= 4 and rest[0] in _DETERMINERS):
        return True
    if verb["noun"] or _is_named_after(href, text):
        return False
    return len(rest) == 1 or (len(rest) <= 3 and bool(href.query))


def is_destructive_address(url: Url, audience: Audience) -> bool:
    """For an anonymous reader such a word alone is often a page about it, so the address must also name something."""
    if _ASSET.search(url.path):
        return False
    # Search terms go before decoding, so that an `&` in what was searched for does not end them.
    address = unquote(f"{url.path}?{_SEARCH_PARAMETER.sub('', url.query)}").lower()
    if _COMPOUND_ADDRESS.search(address) and (_ID_PARAMETER.search(url.query) or _has_id(url)):
        return True
    return bool(_ADDRESS.search(address)) and _may_act_for(url, audience)


def may_act(url: Url, label: str, audience: Audience) -> bool:
    """Whether a link that would be followed with nobody to ask may change something."""
    if is_destructive_address(url, audience):
        return True
    if is_destructive_control(label, url) and _may_act_for(url, audience):
        return True
    if audience == "public":
        return False
    doubtful = _DOUBTFUL_LABEL.search(label.lower()) and url.query
    return bool(doubtful or _DOUBTFUL_ADDRESS.search(f"{url.path}?{url.query}".lower()))


def _may_act_for(url: Url, audience: Audience) -> bool:
    if audience == "signed-in" or url.query:
        return True
    if _STATIC_PAGE.search(url.path):
        return False
    return audience == "private" or _has_id(url)


def _has_id(url: Url) -> bool:
    return any(map(is_id, url.path.split("/")))


def _is_named_after(href: Url, label: str) -> bool:
    """A page's address is often its title, as in `/help/delete-files`."""
    words = re.findall(r"[^\W_]+", label)
    return not href.query and len(words) > 1 and "-".join(words) in re.sub(r"[_ +]", "-", unquote(href.path).lower())
