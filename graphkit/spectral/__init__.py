"""The Fiedler vector, the spectrum, and the cuts that they give."""
