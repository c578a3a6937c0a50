"""Each module here defines SWEEP, which becomes one program and one file in recorded/."""
