"""Where work runs: child processes and Dask clusters."""
