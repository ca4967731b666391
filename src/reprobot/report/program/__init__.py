"""Makes runnable programs of the pieces of code, or finds what stands in the way."""
