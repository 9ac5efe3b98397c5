"""The test against technical noise: its two nulls, and how spike-ins set and check them."""
