"""What a robot can be sent to do. A mission sees only what its sensors report."""
