"""Finding sources: by a planned sweep, by the particle filter of Cihlář, or by information."""
