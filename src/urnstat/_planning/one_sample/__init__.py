"""One sample against a reference: its planners, thresholds, lower bounds and worst cases."""
