"""Following waypoints with a skid-steer: models, trajectories and controllers after Cihlář."""
