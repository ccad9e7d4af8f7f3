"""Layers that the Arm runs, in floating point."""

from c7xsim.targets.schema import Device

NODE_US = 5.0  # assumed: the runtime's dispatch of one node


def arm_us(products: int, tensor_bytes: int, device: Device) -> float:
    """Both rates were fitted together, to whole networks, with the two times added up."""
    memory_gb_s = min(device.arm.tensor_gb_s, device.sustained_ddr_gb_s)
    return NODE_US + (products / device.arm.gmac_s + tensor_bytes / memory_gb_s) / 1e3
