"""One cycle of the twist controller."""
