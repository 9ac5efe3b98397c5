"""Results on their way out: stored, exported, and published to a folder."""
