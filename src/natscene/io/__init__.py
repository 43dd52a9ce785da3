"""Files to pixels and back: one module per family of formats."""
