"""The standard suite: fixed scenes on which any two methods can be compared."""
