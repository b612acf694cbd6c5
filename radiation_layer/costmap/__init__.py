"""From an estimate to the masks that Nav2's filters read."""
