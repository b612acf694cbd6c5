"""Estimators that say what lies where no detector has been."""
