"""The state of a call while it runs: its budget, time limits, output and reply."""
