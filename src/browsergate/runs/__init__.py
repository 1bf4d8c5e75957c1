"""A call as it runs: its scope, spend, approvals, output and redaction."""
