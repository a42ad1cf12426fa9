"""One PLC handshake, and a thin adapter for each protocol."""
