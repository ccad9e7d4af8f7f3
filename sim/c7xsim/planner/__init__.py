"""Decide where every byte lives and how each layer is cut into blocks. `driver.py` lists the steps."""
