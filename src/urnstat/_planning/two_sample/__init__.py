"""Two samples against each other: their planner and lower bounds."""
