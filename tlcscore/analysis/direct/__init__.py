"""What `direct` computes: all regulators compete to explain each target."""
