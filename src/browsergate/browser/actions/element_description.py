"""An element as a person sees it: its role, its name and what stands around it. `surroundings.js` gathers this."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NearbyText:
    text: str
    # It is a heading, a header cell or a link, as the name of a row or a card tends to be.
    key: bool = False


@dataclass(frozen=True)
class Ring:
    """The texts that one enclosing element adds to those of the elements inside it."""

    texts: tuple[NearbyText, ...]
    # The enclosing element also holds a twin, so these texts do not say which of them is meant.
    shared: bool = False
    # The enclosing element is one item of a list, such as a row or a card.
    item: bool = False


@dataclass(frozen=True)
class ElementDescription:
    role: str
    name: str
    # The host and path of the frame that holds it. Empty for the top frame.
    frame: str
    # The role of the nearest dialog, menu, table or landmark around it.
    container: str
    # The title of the part of the page that holds it.
    section: str
    # Innermost first.
    rings: tuple[Ring, ...]
    # The last text before it.
    before: str
    # What its markup says of it: `href`, `field`, `title`, `icon` and `hint`.
    clues: dict[str, str]
    # The address of a plain link. Two with the same one can stand in for each other.
    effect: str = ""
    # What a form may send for it in place of its name.
    value: str = ""
    # It is the link by which its row or card is known.
    is_title: bool = False
    checked: bool = False
    ref: str = ""


@dataclass(frozen=True)
class DescribedTarget:
    """The element that an action went to, among its twins: all elements with that role and name, in page order."""

    elements: tuple[ElementDescription, ...]
    index: int
    # Another element's name differs from its own only in the digits.
    numbered: bool = False
    # Where the pointer was, from the element's top left, if the action gave a point.
    offset: tuple[float, float] | None = None

    @property
    def element(self) -> ElementDescription:
        return self.elements[self.index]
