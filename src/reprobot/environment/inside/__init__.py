"""Scripts that run inside the sandbox, on Python 3.6 and later. reprobot only reads them as text."""
