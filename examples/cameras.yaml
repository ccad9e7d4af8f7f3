# Four cameras and five networks. `c7xsim choose` finds the chip for them.
schema: 1
device: am67a
cameras:
  - {name: front, size: 1080x1920, fps: 30, format: raw12, record: h264}
  - {name: left, size: 720x1280, fps: 30, format: raw12}
  - {name: right, size: 720x1280, fps: 30, format: raw12}
  - {name: cabin, size: 720x1280, fps: 30, format: yuv422, show: false}
display: {size: 1080x1920, fps: 60}
networks:
  - {name: ahead, model: yolox_s_lite, size: 384x640, camera: front, core: auto}
  - {name: road, model: deeplabv3_mobilenet_v2, size: 256x256, camera: front, fps: 15, core: auto}
  - {name: left, model: yolox_s_lite, size: 256x416, camera: left, fps: 15, core: auto}
  - {name: right, model: yolox_s_lite, size: 256x416, camera: right, fps: 15, core: auto}
  - {name: driver, model: mobilenet_v2, camera: cabin, core: auto, priority: 1}
