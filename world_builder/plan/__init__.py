"""From a drawing or a Nav2 map, and a YAML recipe, to a site."""
