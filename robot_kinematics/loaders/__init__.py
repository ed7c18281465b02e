"""Reads arms from files and text."""
