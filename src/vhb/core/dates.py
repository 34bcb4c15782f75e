"""The one spelling of dates and times that states and arguments are read in: ISO 8601."""

import re

DAY = r"\d{4}-\d\d-\d\d"
ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:([T ])(\d\d):(\d\d)(.*))?")
"""A day, or a moment. The groups are year, month, day, separator, hour, minute and the rest."""
TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)(:\d\d)?")
CLOCK_READING = re.compile(rf"{DAY}([T ]\d\d:\d\d\S*)?|\d\d:\d\d:\d\d\S*")
"""A whole value that may have come from a clock."""
MOMENT_IN_TEXT = re.compile(rf"{DAY}[T ]\d\d[\d:.]*(?:Z|[+-]\d\d:\d\d)?|\b\d{{10,19}}(?:\.\d+)?")
"""A timestamp inside a text, as ISO 8601 or as a count since 1970."""
