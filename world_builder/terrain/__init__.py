"""Outdoor worlds from an elevation model, a grey image or a point cloud."""
