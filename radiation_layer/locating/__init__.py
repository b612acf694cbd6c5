"""Where the sources are, how sure that is, and what could still be hiding."""
