"""From users' files to checked arrays and folds. Input is checked here, once; the layers above trust it."""
