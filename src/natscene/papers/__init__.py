"""The three papers' figures and tables, drawn from the user's images."""
