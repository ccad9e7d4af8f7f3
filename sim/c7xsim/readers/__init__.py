"""Readers of the models, configs, traces and tables that users bring."""
