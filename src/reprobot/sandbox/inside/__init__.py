"""What runs inside a sandbox, on the job's own interpreter: Python 3.6 or later, and no third-party module.

Every run pays for these imports, so they are few, and annotations that would need one are strings.
"""
