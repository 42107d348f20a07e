"""Thin operators: context in, a call or two, a report out. The work is imported on first use."""
