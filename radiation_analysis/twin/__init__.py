"""From a survey and a model of its site to activities, and a world that holds them."""
