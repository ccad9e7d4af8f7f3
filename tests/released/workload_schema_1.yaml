schema: 1
device: device_schema_1.yaml
sdk: "11.0"
set: {ddr.mts: 3733}
duration_s: 0.2
background_ddr_gb_s: 0.5
networks:
  - {name: a, model: resnet18, fps: 30, core: 0, priority: 1, queue: 2, bits: 8, size: 224x224}
  - {name: b, model: mobilenet_v1, fps: 30, core: 1, flow: tidlrt, batch: 2, high_res: true}
