from .clef_scripts import clef_metrics as clef_metrics
