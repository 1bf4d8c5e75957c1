"""Pages and a JSON Schema to values with evidence. No model, network or browser is involved.

target, schema           what is wanted
outline, sheet           one page as lines and boxes
markup, tables, facts,   its sources, all read into `records`
lists, cards, subject
matching, selection,     which of them a field means, put together by `filling`
plans, parts, prose
extractor, extraction    the best of every page, with its evidence
"""

from browsergate.extract.extraction import Evidence, Extraction, Missing, MissingPassage
from browsergate.extract.extractor import Extractor
from browsergate.extract.target import Target

__all__ = ["Evidence", "Extraction", "Extractor", "Missing", "MissingPassage", "Target"]
