"""The one path of every call: who, grant, budget, run, redact, audit."""
