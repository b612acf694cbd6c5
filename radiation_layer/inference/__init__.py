"""From readings to the posterior of the sources that made them."""
