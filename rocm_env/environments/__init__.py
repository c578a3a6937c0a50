"""`rocm-env env`: from a repository's requirements to an environment in which it runs."""
