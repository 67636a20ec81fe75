"""The frozen text and photo encoders.

`networks` defines each once, in torch. `export` writes it to a folder as int8 ONNX, which `runners` executes
on a CPU with no torch import; on a GPU they run the torch network itself. `Encoders` is what the rest uses.
"""

DEFAULT_TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_PHOTO_ENCODER = "facebook/dinov2-small"
