"""Rewrites of the operators that only move data."""
