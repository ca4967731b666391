"""Many reports at once: running them in a good order, and the overview of their answers."""
