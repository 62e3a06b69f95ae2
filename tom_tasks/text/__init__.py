"""Reading ordinary prose: events, names, whose belief is asked for, and what a reply says."""
