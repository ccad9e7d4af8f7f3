"""Questions that users ask, each answered by compiling, planning and simulating."""
