"""RecToM (Lei et al. 2026): states of the world, rebuilt for each believer in turn."""
