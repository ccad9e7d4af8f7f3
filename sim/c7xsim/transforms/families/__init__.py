"""Each module holds one family of rewrites, and lists them in its table `REWRITES`."""
