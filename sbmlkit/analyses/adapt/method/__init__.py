"""ADAPT's two estimators, `whole_course` and `paper`, and what they share."""
