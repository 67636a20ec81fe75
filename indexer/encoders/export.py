"""Writes an encoder to a folder as int8 ONNX. It takes some seconds, so `cache` keeps the result."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from indexer.encoders.networks import TextNetwork, load_network
from indexer.encoders.spec import EncoderSpec, Kind


def export_encoder(kind: Kind, name: str, folder: Path) -> None:
    network = load_network(kind, name)
    example = network.example()
    shapes = ({1: torch.export.Dim.DYNAMIC},) if kind == "text" else None
    export_int8(network, {"input": example}, shapes, folder / "model.onnx")
    if isinstance(network, TextNetwork):
        network.model.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
        table = network.word_table().float().numpy()
        table = table - table.mean(axis=0)
        np.save(folder / "words.npy", np.clip(np.rint(table * 32 / table.std()), -127, 127).astype(np.int8))
    EncoderSpec(kind, name, network(example).shape[1], network.input_size).save(folder)


def export_int8(network: torch.nn.Module, examples: dict[str, torch.Tensor], shapes: Any, path: Path) -> None:
    logging.disable(logging.WARNING)  # the exporter and the quantiser advise on what users cannot change
    try:
        with warnings.catch_warnings(action="ignore"):
            inputs, names = tuple(examples.values()), list(examples)
            program = torch.onnx.export(
                network, inputs, input_names=names, dynamic_shapes=shapes, verbose=False
            )
            assert program is not None
            _quantise(program.model_proto, path)
    finally:
        logging.disable(logging.NOTSET)


def _quantise(model: onnx.ModelProto, path: Path) -> None:
    del model.graph.value_info[:]  # the quantiser infers the shapes again, and trips over the exporter's
    for part in (model.graph, *model.graph.node):
        part.ClearField("metadata_props")  # stack traces, with the paths of the machine that exported it
    # Per channel and at 7 bits, the cosine to fp32 is 0.99; with the defaults it is 0.96.
    quantize_dynamic(
        model,
        path,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
    )
