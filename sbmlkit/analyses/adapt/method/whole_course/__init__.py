"""The whole course fitted at once: members are draws from a stated posterior."""
