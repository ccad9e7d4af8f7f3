schema: 1
name: mo-68a
description: InHand Mo 68A, an AM68A with one DDR interface
aliases: [mo68a]
extends: am68a
ddr:
  bus_bits: {value: 32, unit: bits, status: documented, source: "inhandnet/mo68a-ti-u-boot@70eecf1ddf, k3-j721s2-ddr-evm-lp4-4266.dtsi"}
