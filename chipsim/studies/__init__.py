"""Questions answered by many runs. A study returns data only."""
