"""study.sqlite: its format, and the sides that write and read it."""
