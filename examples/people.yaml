# Four cameras watch a shop. A detector finds the people, and a second network tells each one apart.
schema: 1
cameras:
  - {name: door, size: 720x1280, fps: 10, format: raw12}
  - {name: till, size: 720x1280, fps: 10, format: raw12}
  - {name: aisle1, size: 720x1280, fps: 10, format: raw12}
  - {name: aisle2, size: 720x1280, fps: 10, format: raw12}
networks:
  - name: find
    model: yolox_s_lite
    size: 384x640
    camera: [door, till, aisle1, aisle2]
    core: auto
    arm_ms: 1
    alternatives: [{size: 256x416}]
  - name: tell
    model: mobilenet_v2
    size: 128x64
    after: find
    per_frame: [0, 4]
    core: auto
    deadline_ms: 150
