"""Maps of a whole log at once, and the files that hold them."""
