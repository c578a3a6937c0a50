"""The build step and the test step that a recipe calls."""
