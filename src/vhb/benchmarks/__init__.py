"""One adapter a benchmark. Each is registered as an entry point and uses the public API alone."""
