"""How far to trust a prediction: its spread, and the domain that the data cover. Arrays in, model parts out."""
