"""`expand`: a core model grown across a phosphoproteome."""
