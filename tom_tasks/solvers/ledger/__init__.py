"""Our own method: the model only reads, and code keeps the roster and resolves the chain."""
