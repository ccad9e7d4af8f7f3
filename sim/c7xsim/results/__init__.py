"""What each command returns. These are the public types."""
