"""Running a function over every image, on local workers, an executor or a cluster."""
