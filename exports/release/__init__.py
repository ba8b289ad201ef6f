"""A finished dataset: the build, its card and its report."""
