"""What a network is compiled for: devices, releases and options, as validated data."""
