"""What every layer shares: errors, threads, compiled kernels, results and plot helpers."""
