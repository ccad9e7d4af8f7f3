"""Devices: what a device file holds, and how one is loaded and changed."""
