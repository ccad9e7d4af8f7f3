from c7xsim.targets.behaviour import loads_opset as loads_opset
from c7xsim.targets.behaviour import newest_ir_version as newest_ir_version
from c7xsim.targets.behaviour import newest_opset as newest_opset
