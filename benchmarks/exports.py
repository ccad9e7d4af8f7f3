"""Export current architectures with PyTorch's default exporter, to see what `fix` leaves on the Arm.

The weights are random, so nothing is downloaded. Needs torch, onnxscript, timm and transformers.

    python benchmarks/exports.py FOLDER [NAME ...]
    for model in FOLDER/*.onnx; do c7xsim fix $model --device am68a; done
"""

import sys
from pathlib import Path

import timm
import torch
import transformers

# Each is a timm architecture, the side of its image, and the arguments that make it shallow.
TIMM = {
    "convnextv2_atto": (224, {"depths": (1, 1, 1, 1)}),
    "mobilenetv4_hybrid_medium": (224, {}),
    "efficientvit_b0": (224, {}),
    "fastvit_sa12": (256, {"layers": (1, 1, 1, 1)}),
    "repvit_m0_9": (224, {"depth": (2, 2, 2, 2)}),
    "mobilevitv2_050": (256, {}),
    "edgenext_xx_small": (256, {}),
    "eva02_tiny_patch14_224": (224, {"depth": 2}),
    "swinv2_tiny_window8_256": (256, {"depths": (2, 2, 2, 1)}),
    "levit_128s": (224, {"depth": (1, 1, 1)}),
    "tiny_vit_5m_224": (224, {"depths": (1, 1, 1, 1)}),
}
SHALLOW = {"hidden_size": 192, "intermediate_size": 384, "num_hidden_layers": 2, "num_attention_heads": 3}
# Each is a class of transformers, the side of its image, and the arguments of its config.
TRANSFORMERS = {
    "SiglipVisionModel": (224, SHALLOW),
    "Dinov2Model": (224, SHALLOW),
    "YolosForObjectDetection": (256, SHALLOW),
    "DepthAnythingForDepthEstimation": (224, {}),
    "CLIPVisionModel": (224, SHALLOW),
    "DINOv3ViTModel": (224, SHALLOW),
    "SegformerForSemanticSegmentation": (256, {"depths": [1, 1, 1, 1]}),
}


class FirstOutput(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.model(image)[0]


def built(name: str) -> tuple[torch.nn.Module, int]:
    """Return the model, and the side of its image."""
    if name in TIMM:
        side, arguments = TIMM[name]
        return timm.utils.reparameterize_model(timm.create_model(name, **arguments).eval()), side
    side, arguments = TRANSFORMERS[name]
    kind = getattr(transformers, name)
    return FirstOutput(kind(kind.config_class(**arguments))), side


if __name__ == "__main__":
    folder, *names = sys.argv[1:]
    for name in names or [*TRANSFORMERS, *TIMM]:
        torch.manual_seed(0)
        model, side = built(name)
        image = torch.randn(1, 3, side, side)
        torch.onnx.export(model.eval(), (image,), Path(folder, f"{name}.onnx"), external_data=False, verbose=False)
