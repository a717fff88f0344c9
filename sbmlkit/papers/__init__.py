"""The published studies, written as any user's script would be."""
