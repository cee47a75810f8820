"""Files as people save them, read as streams. ``reader`` puts the steps together."""
