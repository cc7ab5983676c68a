"""Every kind of model behind one interface: standardised arrays in, a chain of steps out."""
