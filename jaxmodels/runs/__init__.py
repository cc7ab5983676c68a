"""Run folders: their format, opening one, and the one way that any is written."""
