"""The cache folder: how things get into it, stay whole, and are evicted."""
