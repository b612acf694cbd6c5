"""Sending a robot home before its own readings add up to a dose budget."""
