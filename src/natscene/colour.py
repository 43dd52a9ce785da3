"""Encodings and luminance."""
