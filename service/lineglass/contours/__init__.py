"""One narrow-band curve evolution, with the energies of both papers."""
