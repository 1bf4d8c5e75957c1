"""One `Conversation` class for each model API."""
