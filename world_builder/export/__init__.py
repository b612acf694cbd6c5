"""Writing a site as a folder: the world, its Nav2 map, its inventory and its preview."""
