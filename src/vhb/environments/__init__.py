"""Environments for plain functions and for web applications."""
