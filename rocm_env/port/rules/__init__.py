"""One module for each kind of fault. A rule edits sources and reports findings on them."""
