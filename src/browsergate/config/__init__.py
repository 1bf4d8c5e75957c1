"""The settings of the config file, and how the file is found and loaded."""
