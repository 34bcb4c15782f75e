"""Reads text: words, numbers, dates and answer slots. Every word list lives here, and only ever gives a guess."""
