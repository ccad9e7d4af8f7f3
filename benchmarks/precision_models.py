"""Export the pretrained networks and the photographs that `benchmarks/precision.py` measures.

    pip install torch timm transformers onnx scikit-image
    python benchmarks/precision_models.py FOLDER

The weights come from Hugging Face, and the photographs ship with scikit-image.
"""

import sys
from pathlib import Path

import skimage.data
import timm
import torch
from PIL import Image
from transformers import AutoModel

CLASSIFIERS = {
    "resnet18": "resnet18.a1_in1k",
    "mobilenet_v2": "mobilenetv2_100.ra_in1k",
    "deit_tiny": "deit_tiny_patch16_224.fb_in1k",
    "swin_tiny": "swin_tiny_patch4_window7_224.ms_in1k",
}
PHOTOGRAPHS = (
    "astronaut.png",
    "camera.png",
    "chelsea.png",
    "clock_motion.png",
    "coffee.png",
    "coins.png",
    "motorcycle_left.png",
    "rocket.jpg",
)


class Embedding(torch.nn.Module):
    """DINOv2, with the embedding of the whole picture as its one output."""

    def __init__(self):
        super().__init__()
        self.backbone = AutoModel.from_pretrained("facebook/dinov2-small", attn_implementation="eager")

    def forward(self, picture):
        return self.backbone(picture).pooler_output


def export(network, path):
    example = (torch.zeros(1, 3, 224, 224),)
    names = {"input_names": ["input"], "output_names": ["output"]}
    torch.onnx.export(network.eval(), example, path, opset_version=17, dynamo=False, **names)


def save_photographs(folder):
    """Save each photograph whole, and its middle enlarged and mirrored."""
    folder.mkdir(parents=True, exist_ok=True)
    wholes = [Image.open(Path(skimage.data.data_dir) / name).convert("RGB") for name in PHOTOGRAPHS]
    middles = []
    for whole in wholes:
        width, height = whole.size
        middle = whole.crop((width // 6, height // 6, width * 5 // 6, height * 5 // 6))
        middles.append(middle.transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    # Frames calibrate and measure by turns, and this order keeps both views of a photograph on one side.
    for index, picture in enumerate(wholes + middles):
        picture.save(folder / f"{index:02}.png")


if __name__ == "__main__":
    out = Path(sys.argv[1])
    save_photographs(out / "photos")
    for stem, name in CLASSIFIERS.items():
        export(timm.create_model(name, pretrained=True), out / f"{stem}.onnx")
    export(Embedding(), out / "dinov2_small.onnx")
