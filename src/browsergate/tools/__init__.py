"""Each tool once: its input model, its handler and its result. Importing one loads nothing heavy."""
