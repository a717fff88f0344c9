"""Seeds, workers, checkpoints, result folders and stored formats."""
