"""Results as text, CSV, JSON, HTML and traces."""
