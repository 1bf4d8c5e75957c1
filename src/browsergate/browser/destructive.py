"""The words by which a control or an address says that it changes something, whatever method it then uses."""

import re
from urllib.parse import unquote

from browsergate.policy.urls import Url

_ANYWHERE = "delete|remove|destroy|purge|trash|buy|unsubscribe|deactivate|revoke|(?:log|sign)[ _-]?(?:out|off)"
# In an address these are as often the name of a page.
_IN_A_LABEL = (
    "erase|wipe|purchase|pay|terminate|approve|order now|close (?:my )?account|move to (?:the )?(?:trash|bin)"
    "|(?:place|confirm|cancel|submit) (?:my |the |this |your )?(?:order|subscription|booking|payment|account|plan)"
    "|löschen|entfernen|kaufen|abbestellen|kündigen|supprimer|acheter|se désabonner|eliminar|borrar|comprar"
    "|darse de baja|elimina|acquista|excluir|verwijderen|kopen|usuń|удалить|купить"
)
# Too common to put to a person, but a crawl loses little by leaving them.
_DOUBTFUL = "cancel|disable|confirm|checkout|add[ _-]?to[ _-]?cart"

_LABEL = re.compile(
    rf"^\W*(?:yes\W+|permanently |confirm )?(?:{_ANYWHERE}|{_IN_A_LABEL})\b(?!\()"
    r"|\b(?:löschen|kaufen|kündigen|verwijderen)\W*$"
    r"|^\W*(?:click here to |one.click )(?:unsubscribe|delete|buy)|削除|購入|删除|购买|退订"
)
_ADDRESS = re.compile(rf"(?:^|[/=&?])(?:{_ANYWHERE})(?:$|[/=&?._])")
_ANY_WORD = re.compile(rf"(?<![a-z])(?:{_ANYWHERE}|{_IN_A_LABEL}|{_DOUBTFUL})(?![a-z])")
_LONGEST_LABEL = 80


def says_destructive(label: str) -> bool:
    return len(label) <= _LONGEST_LABEL and bool(_LABEL.search(label.lower()))


def looks_destructive(url: Url, *, anonymous_public: bool) -> bool:
    """On the open web such a word alone is usually a page about it, so there the URL must also name something."""
    # Before decoding, so that an `&` in what was searched for does not end it.
    query = re.sub(r"(?:^|(?<=&))(?:q|s|query|search|term|next)=[^&]*", "", url.query)
    names_something = bool(url.query or re.search(r"/\d+(?:/|$)", url.path))
    return bool(_ADDRESS.search(unquote(f"{url.path}?{query}").lower())) and (names_something or not anonymous_public)


def may_act(url: Url, label: str) -> bool:
    """For a link that would be followed with nobody to ask: any such word, anywhere, counts."""
    return says_destructive(label) or bool(_ANY_WORD.search(unquote(f"{url.path} {url.query} {label}").lower()))
