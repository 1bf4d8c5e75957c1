"""Regular expressions that are compiled on first use. Compiling all of them took a third of the package's import."""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        # The method is kept on the instance, so later calls do not come here.
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def lazy_compile(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
