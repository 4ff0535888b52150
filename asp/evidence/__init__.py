"""An encoder for each kind of evidence that the exact engine takes."""
