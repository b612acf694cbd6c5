"""A site, which every builder makes, and its forms as SDF and as site.json."""

from world_builder.site import records
from world_builder.site.records import GeographicOrigin, Item, MapLayout, Site

# The names under which programs for release 0.1 build a Site.
Box, Cylinder, Sphere = records.BoxGeometry, records.CylinderGeometry, records.SphereGeometry
Plane, Mesh = records.PlaneGeometry, records.MeshGeometry
Solid, Source = records.SiteSolid, records.SiteSource

__all__ = ["GeographicOrigin", "Item", "MapLayout", "Site"]
