"""The page of one simulation lets a reader search, choose and inspect its layers."""
