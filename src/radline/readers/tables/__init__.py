"""Reports in tables: the formats, the roles of the columns, and the checks on an export."""
