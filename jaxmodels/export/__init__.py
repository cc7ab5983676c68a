"""A run's model in a form that works without jaxmodels."""

from jaxmodels.export.exporting import FORMATS, Exported, export

__all__ = ["FORMATS", "Exported", "export"]
