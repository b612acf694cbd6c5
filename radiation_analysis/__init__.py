"""What people ask at a desk: maps and sources from recorded readings, and maps of a world."""
