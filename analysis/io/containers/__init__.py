"""Count matrices in the files and folders of single-cell tools."""
