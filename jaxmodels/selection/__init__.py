"""Choosing among candidates: records in, records out."""
