"""The discrete-event model of a whole chip, on which cameras and networks share DDR. Times are in C7x cycles."""
