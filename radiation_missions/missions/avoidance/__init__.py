"""Driving to a goal with the least dose."""
