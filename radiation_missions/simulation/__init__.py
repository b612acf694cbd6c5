"""The simulators on which a mission runs, their worlds, and the scoring of a run."""
