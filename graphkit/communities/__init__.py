"""Finding communities, and scoring them."""
