"""The tables behind the console."""
