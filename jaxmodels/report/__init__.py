"""The parts of a page: charts, tables and a model to try. It knows no workflow."""
