"""ELF, PE and offload bundles. Standard library only."""
