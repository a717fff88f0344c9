"""The procedure of Lövfors et al. 2023: linear fold changes, and the first parent that passes."""
