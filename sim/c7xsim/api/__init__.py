"""The public functions, in one module for each family of commands.

Each function imports its own machinery when it is called, because imports are most of a run's time.
"""
