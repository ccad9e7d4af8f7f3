# A front camera and a cabin camera share core 0; a segmenter has core 1.
schema: 1
device: am67a
duration_s: 2
background_ddr_gb_s: 1.5      # cameras, codec, display
networks:
  - {name: front, model: yolox_s_lite, size: 384x640, fps: 20, core: 0}
  - {name: cabin, model: mobilenet_v2, fps: 30, core: 0, priority: 1}
  - {name: road, model: deeplabv3_mobilenet_v2, size: 256x256, fps: 15, core: 1, queue: 2}
