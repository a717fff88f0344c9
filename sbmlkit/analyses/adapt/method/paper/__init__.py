"""The forward method of van Riel et al. (2021): one segment after another, through drawn curves."""
