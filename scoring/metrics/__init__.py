"""These modules compute the figures of a drive or a run besides its score, such as comfort and the abilities."""
