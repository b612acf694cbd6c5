"""From the records of a world to its radiation field."""
