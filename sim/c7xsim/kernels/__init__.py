"""Cycles of one kernel call, from its geometry."""
