"""What TIDL's quantisation costs a network, emulated under ONNX Runtime, and the fastest way to get it back."""
