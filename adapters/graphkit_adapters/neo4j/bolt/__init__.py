"""Reading and writing over the Bolt protocol."""
