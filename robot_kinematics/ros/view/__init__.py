"""The browser view beside running nodes."""
