"""The TFLite reader, whose entry point is model.py."""
