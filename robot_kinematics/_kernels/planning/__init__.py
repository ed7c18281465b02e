"""The timing of paths."""
