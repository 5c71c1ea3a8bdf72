"""Templates to distances and decisions."""
