"""Six environments, each in a style of its own, with one correct verifier and many defective ones."""

from quality.exams import calendar, files, lakes, library, tickets, warehouse

EXAMS = tuple(module.exam for module in (calendar, files, lakes, library, tickets, warehouse))
