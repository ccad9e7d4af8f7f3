"""The catalogue of findings: each public id, with its severity, sentence and source."""
