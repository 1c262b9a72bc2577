"""Splits, models, metrics, the published methods and reports."""
