"""The check that runs the stored reproductions on a pull request's base and head. It writes nothing to GitHub."""
