"""Pictures of runs, studies and traces."""
