"""What the formats themselves define: XML, includes, frames, geometry, URDF and xacro."""
