"""Approval requests, the answers to them, lasting rules, and halts."""
