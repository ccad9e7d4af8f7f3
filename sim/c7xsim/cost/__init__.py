"""Every cycle formula."""
