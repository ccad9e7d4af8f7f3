"""How plans and times differ between releases."""

from c7xsim.targets.trait import Trait

PADS_ON_THE_FLY = Trait({"8.0": False, "11.0": True}, "derived", "TI's compiled plans for AM62A, 10.0 and 11.1")
GROUPS_SHARE_A_CALL = Trait(
    {"8.0": False, "8.5": True}, "derived", "RegNetX-200MF on TDA4VM takes 2.96 ms on 8.4, and 2.02 ms on 8.5"
)
SHARE_OF_EXTRA_LAYER_COST = Trait(
    {"8.0": 0.0, "9.0": 0.5, "10.0": 1.0},
    "derived",
    "MobileNet v1, Pelee, RegNet and YOLOX-nano, each timed on one chip with several releases",
)
