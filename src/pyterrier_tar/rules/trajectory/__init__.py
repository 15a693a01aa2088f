"""Rules that read labels and recorded review rounds."""
