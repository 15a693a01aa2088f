"""The readers of screening tools' files, a module for each tool.

To add a tool, write a module like ``abstrackr.py``: it recognises the tool's table, turns it into a row for each vote,
and hands those to ``assembly.assemble`` with the origin of each fact. Then add a line to ``tools.TOOLS``.
"""
