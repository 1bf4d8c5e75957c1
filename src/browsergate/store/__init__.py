"""The database: tables, queries, migrations, encryption at rest and the audit log."""
