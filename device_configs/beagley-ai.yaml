schema: 1
name: beagley-ai
description: BeagleY-AI, an AM67A with faster DDR
aliases: [beagley]
extends: am67a
ddr:
  mts: {value: 3733, unit: MT/s, status: derived, source: "four transfers a cycle of 933 MHz; U-Boot, k3-am67a-beagley-ddr-lp4.dtsi"}
