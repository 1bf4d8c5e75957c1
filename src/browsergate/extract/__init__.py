"""Pages and a JSON Schema to values with evidence. No model, network or browser is involved."""

from browsergate.extract.extractor import Extractor
from browsergate.extract.missing import Missing, MissingCandidate, MissingPassage
from browsergate.extract.result import Evidence, Extraction
from browsergate.extract.target import Target

__all__ = ["Evidence", "Extraction", "Extractor", "Missing", "MissingCandidate", "MissingPassage", "Target"]
