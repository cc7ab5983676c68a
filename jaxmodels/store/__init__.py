"""Run folders: atomic, locked, versioned, and free of anything that executes when opened."""
