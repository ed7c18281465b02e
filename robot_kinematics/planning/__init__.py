"""Finds paths round obstacles."""
