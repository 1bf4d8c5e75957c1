"""The path that every call takes: admission, limits, the run itself, redaction and audit."""
