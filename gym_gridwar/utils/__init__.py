"""Input checks, options, files, caches and optional dependencies, for both packages."""
