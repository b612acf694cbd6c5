"""From files, outlines and images to closed meshes. See docs/reference/shapes.md."""
