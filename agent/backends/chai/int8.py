"""Runs a model's linear layers in int8, with ONNX Runtime's kernel.

The kernel scales each block of each token's activations by itself. So GPT-2's few huge activations cost the others
no precision, and a token's result does not depend on which others are computed with it.
"""

import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from haggler.memory import return_freed_memory

_BLOCK = 128
_INT8_ARITHMETIC = 4  # MatMulNBits' accuracy_level


class Int8Linear(nn.Module):
    """`weight` is [outputs, inputs]."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        outputs, inputs = weight.shape
        blocks = weight.reshape(outputs, -1, _BLOCK)
        scales = blocks.abs().amax(-1, keepdim=True).clamp_min(1e-12) / 127
        constants = {
            "weight": ((blocks / scales).round() + 128).to(torch.uint8),
            "scales": scales[..., 0],
            "bias": torch.zeros(outputs) if bias is None else bias,
        }
        node = helper.make_node(
            "MatMulNBits",
            ["x", "weight", "scales", "", "", "bias"],
            ["y"],
            domain="com.microsoft",
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=_INT8_ARITHMETIC,
        )
        graph = helper.make_graph(
            [node],
            "linear",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, None, inputs])],
            [helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, None, outputs])],
            [numpy_helper.from_array(value.contiguous().numpy(), name) for name, value in constants.items()],
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
        self._session = onnxruntime.InferenceSession(
            helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString(),
            options,
            ["CPUExecutionProvider"],
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.from_numpy(self._session.run(None, {"x": x.numpy()})[0])


@torch.no_grad()
def quantise(model: nn.Module) -> None:
    for parent in [module for module in model.modules() if next(module.children(), None) is not None]:
        for name, layer in list(parent.named_children()):
            if isinstance(layer, nn.Linear | Conv1D):
                weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
                if weight.shape[1] % _BLOCK == 0:
                    setattr(parent, name, Int8Linear(weight, layer.bias))
    return_freed_memory()  # the float weights took 400 MB
