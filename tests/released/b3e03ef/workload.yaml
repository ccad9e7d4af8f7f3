schema: 1
device: am68a
duration_s: 0.5
background_ddr_gb_s: 0.5
cameras:
  - {name: front, size: 720x1280, fps: 20, format: raw12, record: h264}
display: {size: 720x1280, fps: 30}
networks:
  - {name: scene, model: mobilenet_v1, camera: front, core: auto, priority: 1, queue: 2}
