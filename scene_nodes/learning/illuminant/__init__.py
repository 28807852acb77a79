"""Training of the illuminant's estimator, through a frozen recogniser and with no illuminant labels."""
