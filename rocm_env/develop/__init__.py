"""The environment of `rocm-env run`, in which a project is ported as it compiles."""
