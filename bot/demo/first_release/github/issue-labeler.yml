bug:
  - "panic:"
v/1.x:
  - "### Provider Version\\s+v?1\\."
