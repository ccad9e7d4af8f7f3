"""The discrete-event model. Every reported time and byte is read off its timeline."""
