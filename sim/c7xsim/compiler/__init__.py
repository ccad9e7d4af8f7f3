"""Compile a network to layers, as TIDL would. `driver.py` lists the passes."""
