"""Workloads: the cameras, networks and displays of a product, in c7xsim's own format or in TI's."""
