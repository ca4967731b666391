"""Models and data sets that a script asks for. The host fetches them, and the sandbox gets read-only copies."""
