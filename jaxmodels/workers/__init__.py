"""Run pure jobs on this machine's cores or on Ray, and keep each result as it arrives."""
