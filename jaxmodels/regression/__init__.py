"""Classical linear models: their terms, their tests, and which terms to keep."""
