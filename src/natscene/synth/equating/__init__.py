"""Give a set of images the same mean, contrast, histogram or spectrum."""
