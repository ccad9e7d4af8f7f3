"""Workloads for the tests of whole products."""

import c7xsim


def workload(*networks, **top):
    """Each network is ResNet-18 unless it says otherwise."""
    entries = [{"name": f"n{index}", "model": "resnet18", **given} for index, given in enumerate(networks)]
    return {"duration_s": 0.5, **top, "networks": entries}


def system(*networks, exact=False, **top):
    return c7xsim.system(workload(*networks, **top), exact=exact)


def camera(name="c", **given):
    return {"name": name, "size": "1080x1920", "fps": 30, "format": "raw8", **given}


def fps_alone(model="resnet18", device="tda4vm", **options):
    return c7xsim.simulate(model, device=device, **options).fps


def load(result, name):
    (resource,) = (resource for resource in result.resources if resource.name == name)
    return resource.load
