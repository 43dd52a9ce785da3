"""Sets of generated or equated files: save, measure again, write a manifest."""
