"""Config, grants and budgets. Every decision is a value with a named reason; nothing here touches the network."""
