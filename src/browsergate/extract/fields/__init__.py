"""Single fields: the facts that a page states, how their labels match a field, and the choice among them."""

from browsergate.extract.fields.facts import Fact, shown
from browsergate.extract.fields.labelled import labelled_values
from browsergate.extract.fields.matching import GENERIC, SUBJECTS, LabelMatcher, all_concepts, core
from browsergate.extract.fields.sentences import stated
from browsergate.extract.fields.subject import stock
from browsergate.extract.fields.typed import by_look
from browsergate.extract.fields.values import read_leaf, truth, value_types
