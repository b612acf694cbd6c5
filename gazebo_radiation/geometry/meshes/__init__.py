"""From files, outlines and images to closed meshes. See docs/shapes.md."""
