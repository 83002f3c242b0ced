"""Running notebooks, and turning them into reports and lessons."""
