"""Each model API as a `Conversation`."""
