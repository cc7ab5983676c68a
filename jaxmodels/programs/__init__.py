"""Running a pure function quickly: compiled once, kept, and cut into tiles for threads and devices."""
