"""Pages and a JSON Schema to values with evidence. No model, network or browser is involved."""

from browsergate.extract.extractor import Extractor
from browsergate.extract.result import Evidence, Extraction, Missing, MissingPassage
from browsergate.extract.target import Target

__all__ = ["Evidence", "Extraction", "Extractor", "Missing", "MissingPassage", "Target"]
