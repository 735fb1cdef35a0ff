"""What `regulons` and `modules` compute: regulators against sets of genes."""
