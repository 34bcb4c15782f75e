"""Reads numbers, dates and words out of text, by their shape alone and so in any language."""
