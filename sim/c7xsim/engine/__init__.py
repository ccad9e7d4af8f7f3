"""The discrete-event model of one call. Every reported time and byte is read off its timeline, in C7x cycles."""
