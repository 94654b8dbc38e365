"""Networks as SPICE netlists, and their comparison with ngspice."""
