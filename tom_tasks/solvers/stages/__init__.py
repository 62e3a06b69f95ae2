"""The steps that staged methods share, and the parsers of their replies."""
