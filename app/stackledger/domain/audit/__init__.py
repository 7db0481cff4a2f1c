"""Views and checks that span many records: lineage, verification, backups."""
