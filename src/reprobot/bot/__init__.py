"""The GitHub bot: events, comment commands, stored state and re-checks. The only user of PyGithub."""
