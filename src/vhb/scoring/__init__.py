"""Scoring verifiers against labelled runs and paired tasks."""
