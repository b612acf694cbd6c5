"""What this machine has of all that the suite needs, and how to get the rest."""
