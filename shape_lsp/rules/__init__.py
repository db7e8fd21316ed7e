"""Snapshots to findings, with one module of rules per subject."""
