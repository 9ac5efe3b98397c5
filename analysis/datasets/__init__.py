"""The data behind the replication: the manifest, downloads, loaders and simulated studies."""
