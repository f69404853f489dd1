"""`plot` and `report`."""
