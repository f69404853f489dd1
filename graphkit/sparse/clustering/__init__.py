"""The clusterings by which a level is coarsened."""
