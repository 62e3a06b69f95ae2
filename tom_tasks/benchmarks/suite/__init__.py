"""The suite: a frozen set of questions from every benchmark, with one score."""
