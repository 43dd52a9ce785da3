"""Moments of edge variance, their exponents, and the log-Poisson law (1998, 2000)."""
