"""Files written whole, records as JSON, and the cache. Nothing stored here executes when it is opened."""
