"""Finding the sources behind a recorded survey."""
