"""ESM-2 on ONNX Runtime, and the small models that read its states.

`encoder` embeds sequences and predicts their structure, `classifier` names their SCOPe class and
fold, and `overlap` tells which of them resemble the chains that the structure head learned from.
"""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")
"""The shipped arrays, which the scripts in training/ make."""
