adapt:
  vary: [k1]
