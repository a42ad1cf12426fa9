"""What a hardness lab makes of its readings: series, case depth, reference-block checks and reports."""
