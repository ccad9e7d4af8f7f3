"""The files that TI's tools take."""
