"""The compiled parts. They have a folder to themselves, as any edit beside a kernel recompiles it."""
