"""Reads the files that users bring: data sets, logs, OpenAPI documents and the files of a task."""
