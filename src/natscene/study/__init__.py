"""Many images: their sources, the runner, the store, and comparison of groups."""
