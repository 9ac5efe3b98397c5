"""What each `scnoise` command does: read the inputs, run the method, write the folder."""
