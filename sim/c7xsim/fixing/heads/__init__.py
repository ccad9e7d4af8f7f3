"""Recognise a detector's head, and give its box decoding to the Arm, the application or TIDL's detection layer."""
