"""Pages and a JSON Schema to values with evidence. No model, network or browser is involved."""

from browsergate.extract.evidence import Evidence
from browsergate.extract.extractor import Extractor
from browsergate.extract.missing import Missing, MissingCandidate, MissingPassage
from browsergate.extract.page import read_source
from browsergate.extract.result import Extraction
from browsergate.extract.target import Target
from browsergate.extract.templates.examples import checked_example
from browsergate.extract.templates.template import MAX_LAYOUTS, Lesson, Template, TemplateLayout

__all__ = [
    "MAX_LAYOUTS",
    "Evidence",
    "Extraction",
    "Extractor",
    "Lesson",
    "Missing",
    "MissingCandidate",
    "MissingPassage",
    "Target",
    "Template",
    "TemplateLayout",
    "checked_example",
    "read_source",
]
