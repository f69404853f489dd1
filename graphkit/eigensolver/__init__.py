"""The lowest eigenpairs of Lx = λMx above the zero one, for a diagonal matrix of masses M."""
