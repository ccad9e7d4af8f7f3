"""What the page of one simulation lets a reader search, choose and inspect."""
