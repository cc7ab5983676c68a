"""The parts of a page: figures, tables and profilers. It knows no workflow."""
