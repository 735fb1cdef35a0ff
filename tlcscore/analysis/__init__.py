"""What builds on scores: gene sets, direct effects, evaluation, simulation. Opens no file."""
