"""From an inspection's counts to each container's activity, by a model of what it found."""
