"""Tables, migrations and the audit chain."""
