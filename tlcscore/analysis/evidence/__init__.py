"""What `report` and `plot` show: checks of the null, and the evidence for one pair."""
