"""Maps of the true field that can go into a work permit: planes, zones, and their files."""
