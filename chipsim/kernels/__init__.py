"""All compiled code: arrays in, arrays out, and no knowledge of SimPy."""
