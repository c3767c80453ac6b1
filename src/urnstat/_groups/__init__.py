"""Every way to group outcomes, and the checks on those groups. Start at the list in `groupings`."""
