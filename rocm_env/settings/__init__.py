"""Every table that users write."""
