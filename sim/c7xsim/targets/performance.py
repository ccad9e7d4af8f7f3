"""How plans and times differ between releases."""

from c7xsim.targets.trait import Trait

PADS_ON_THE_FLY = Trait({"8.0": False, "11.0": True}, "derived", "TI's compiled plans for AM62A, 10.0 and 11.1")
SHORT_LIVES_TAKE_L3_FIRST = Trait(
    {"8.0": False, "10.0": True}, "derived", "TI's compiled plans for AM62A, 9.0 and 10.0"
)
GROUPS_SHARE_A_CALL = Trait(
    {"8.0": False, "8.6": True}, "derived", "RegNet's time on one board falls between 8.2 and 10.0, and is low by 8.6"
)
LAYERS_COST_MORE = Trait({"8.0": False, "10.0": True}, "fitted", "board timings of one network on several releases")
