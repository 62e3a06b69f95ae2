"""OpenToM (Xu et al. 2024): location, its consequences and attitude, in natural prose."""
