"""Present results as text, CSV, JSON, HTML and traces."""
