"""Networks as graphs of ONNX-style operators, and the rules that give every tensor its shape."""
