# Written by c7xsim fix. TI's compiler has not checked it.
# Compile with: tidlrunner-cli compile --config_path config.yaml
# input_mean and input_scale must be those that the network was trained with.
task_type: detection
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
  model_id: det
  input_optimization: true
  input_mean: null
  input_scale: null
  input_details: null
  output_details: null
  num_inputs: 1
  model_path: model.onnx
  target_device: TDA4VM
  model_surgery: false
  runtime_options:
    tensor_bits: 8
    advanced_options:add_data_convert_ops: 3
    advanced_options:high_resolution_optimization: 0
    object_detection:meta_arch_type: 6
    object_detection:meta_layers_names_list: heads.prototxt
model_info:
  c7xsim:
    sdk: '11.2'
    device: tda4vm
