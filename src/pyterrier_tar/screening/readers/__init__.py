"""The readers of screening tools' files, a module for each tool."""
