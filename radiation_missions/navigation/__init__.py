"""A small planner and follower with the cost formulas of Nav2, for use without it."""
