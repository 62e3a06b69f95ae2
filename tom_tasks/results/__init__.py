"""What a run came to: grading, summaries, its record, comparisons and data frames."""
