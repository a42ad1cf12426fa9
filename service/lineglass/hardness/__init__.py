"""The Vickers indentation measurer, and the hardness number that follows from it."""
