"""The only home of a word list. Pure functions, whose results say what they rest on."""
