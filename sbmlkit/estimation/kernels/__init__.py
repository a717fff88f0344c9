"""The loops that evaluate formulas on the simulator's readings. Any edit here recompiles them."""
