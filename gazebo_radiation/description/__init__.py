"""From SDF, URDF and YAML files to plain records of solids, sources and detectors."""
