# Written by c7xsim fix. TI's compiler has not checked it.
# Compile with: tidlrunner-cli compile --config_path config.yaml
# input_mean and input_scale must be those that the network was trained with.
preprocess:
  resize:
  - 32
  - 32
  crop:
  - 32
  - 32
  data_layout: NCHW
session:
  session_name: onnxrt
  model_id: pooled
  input_optimization: true
  input_mean: null
  input_scale: null
  input_details: null
  output_details: null
  num_inputs: 1
  model_path: model.onnx
  target_device: AM62A
  model_surgery: false
  runtime_options:
    tensor_bits: 8
    advanced_options:add_data_convert_ops: 0
    advanced_options:high_resolution_optimization: 0
model_info:
  c7xsim:
    sdk: '10.1'
    device: am62a
    import_config: import.txt
