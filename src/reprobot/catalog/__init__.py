"""Finds a package's builds, in order: releases and nightlies on an index, commits, and local wheels and folders."""
