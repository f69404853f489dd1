"""Random walks and their stationary distributions."""
