"""The dose along a way through a world, and the way of least dose."""
