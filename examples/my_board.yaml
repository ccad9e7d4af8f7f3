# An AM62A at 1 GHz, with a rebuilt memory map. Unlisted figures are the built-in device's.
schema: 1
extends: am62a
name: my-board
core:
  clock_mhz: 1000
heaps:
  nc_persistent_mib: {value: 64, unit: MiB, source: our firmware's linker file}
