"""The SQL statements, one module for each kind of row.

Each function takes a connection first. Pass it to `Store.read` or `Store.write` with its other arguments, or call it
inside the transaction of an audit entry.
"""
