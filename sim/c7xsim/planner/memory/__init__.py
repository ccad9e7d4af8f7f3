"""Give every tensor an address, in L3 or in DDR."""
