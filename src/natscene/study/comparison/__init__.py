"""Groups of a study side by side, and its statistics against a numeric column."""
