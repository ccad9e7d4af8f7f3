"""Write a model back out as ONNX."""
