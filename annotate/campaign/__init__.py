"""A round of annotation: choosing, pushing, watching and pulling."""
