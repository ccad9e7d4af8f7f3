schema: 1
name: beaglebone-ai64
description: BeagleBone AI-64, a TDA4VM with slower DDR
aliases: [bbai64, beaglebone-ai-64]
extends: tda4vm
ddr:
  mts: {value: 3200, unit: MT/s, status: documented, source: "U-Boot, k3-j721e-r5-beagleboneai64.dts"}
