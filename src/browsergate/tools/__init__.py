"""The tools, each declared once with its input model and handler. Importing one loads nothing heavy."""
