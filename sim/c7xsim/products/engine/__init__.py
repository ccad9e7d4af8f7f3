"""A whole product on one chip: cameras, media blocks, the Arm and networks, which all share DDR.

Times are in C7x cycles, as everywhere in the engine.
"""
