"""An encoder for each kind of evidence that the exact engine takes: the class `Encoder` of the module of its name."""

ENCODERS = __name__
