"""The parts of the proof: the inputs that it feeds, its measure of error, and the proof of one site by itself."""
