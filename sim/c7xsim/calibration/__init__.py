"""Compare the simulator with boards, and fit its constants to them."""
