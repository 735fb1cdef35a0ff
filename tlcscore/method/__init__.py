"""The method of Ramsey et al. 2008, from time courses to q-values. Opens no file."""
