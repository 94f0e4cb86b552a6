"""Builds an ONNX graph straight from safetensors weights, quantising as it goes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, BinaryIO, Literal

import ml_dtypes  # noqa: F401  (teaches NumPy to read bfloat16)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors import safe_open

from vidtell.models.protocols import Floats

Precision = Literal["float", "tensor", "normal", "spiky"]
Port = tuple[type[np.generic], Sequence[int | str]]

MICROSOFT = "com.microsoft"
NORMAL_RANGE = 4.2  # standard deviations; the rare number beyond is clipped
HADAMARD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / 8).astype(np.float32)  # 64 x 64, orthogonal
PAGE = 4096


class Weights:
    """Reads one tensor at a time, so that converting needs little memory."""

    def __init__(self, folder: Path, prefix: str = "") -> None:
        self._folder, self._prefix = folder, prefix

    def under(self, name: str) -> "Weights":
        return Weights(self._folder, f"{self._prefix}{name}.")

    def __getitem__(self, name: str) -> Floats:
        with safe_open(self._folder / "model.safetensors", "np") as file:
            return np.asarray(file.get_tensor(self._prefix + name), np.float32)

    def stacked(self, layers: Sequence[str]) -> Floats:
        """The weights of layers that share an input, as those of one wide layer."""
        return np.concatenate([self[f"{layer}.weight"] for layer in layers])


class Graph:
    """Values are known by name; an array given in place of a name becomes a constant."""

    def __init__(self, data: BinaryIO) -> None:
        self._data = data
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def multiple(self, kind: str, inputs: Sequence[str | NDArray[Any]], outputs: Sequence[str], **fields: Any) -> None:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, outputs, f"{kind}_{len(self.nodes)}", **fields))

    def op(self, kind: str, *inputs: str | NDArray[Any], to_name: str = "", **fields: Any) -> str:
        output = to_name or f"value_{len(self.nodes)}"
        self.multiple(kind, inputs, [output], **fields)
        return output

    def split(self, value: str, parts: int) -> list[str]:
        outputs = [f"value_{len(self.nodes)}_{part}" for part in range(parts)]
        self.multiple("Split", [value], outputs, axis=-1, num_outputs=parts)
        return outputs

    def constant(self, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array, f"constant_{len(self.constants)}")
        if array.nbytes > 4 * PAGE:  # page-aligned in a side file, so that the runtime can map it
            offset = self._data.seek(-self._data.tell() % PAGE, 1)
            self._data.write(tensor.raw_data)
            tensor = onnx.TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, value in (("location", Path(self._data.name).name), ("offset", offset), ("length", array.nbytes)):
                tensor.external_data.add(key=key, value=str(value))
        self.constants.append(tensor)
        return tensor.name

    def lookup(self, table: Floats, ids: str) -> str:
        return self.op("Cast", self.op("Gather", table.astype(np.float16), ids), to=onnx.TensorProto.FLOAT)

    def layer_norm(self, value: str, weights: Weights, epsilon: float) -> str:
        return self.op("LayerNormalization", value, weights["weight"], weights["bias"], epsilon=epsilon)

    def linear(self, value: str, weight: Floats, bias: Floats | None, precision: Precision) -> str:
        """value @ weight.T + bias, where value is (rows, length, inputs) and weight is (outputs, inputs).

        All but "float" run on the plain 8-bit kernel, which on AVX2 is three times as fast as the blockwise one.
        They differ in how `value` is scaled to fit it:

        - "tensor": by its largest number.
        - "normal": not at all, since each position is known to look like a standard normal sample.
        - "spiky": each position by its own largest number, once a rotation has spread the few huge ones out.
        """
        biases = [] if bias is None else [bias]
        if precision == "tensor":
            return self.op("DynamicQuantizeMatMul", value, *_quantise(weight), "", *biases, domain=MICROSOFT)
        if precision == "float":
            product = self.op("MatMul", value, np.ascontiguousarray(weight.T))
        elif precision == "normal":
            product = self._integer_product(value, weight, NORMAL_RANGE)
        else:
            blocks = self.op("MatMul", self.op("Reshape", value, np.array([0, 0, -1, len(HADAMARD)])), HADAMARD)
            mixed = self.op("Reshape", blocks, np.array([0, 0, -1]))
            peak = self.op("ReduceMax", self.op("Abs", mixed), np.array([-1]))
            peak = self.op("Add", peak, np.array(1e-12, np.float32))
            turned = (weight.reshape(-1, len(HADAMARD)) @ HADAMARD).reshape(weight.shape)
            product = self.op("Mul", self._integer_product(self.op("Div", mixed, peak), turned, 1.0), peak)
        return self.op("Add", product, *biases) if biases else product

    def _integer_product(self, value: str, weight: Floats, extent: float) -> str:
        step, zero = np.array(extent / 127, np.float32), np.array(128, np.uint8)
        levels, scales = _quantise(weight)
        quantised = self.op("QuantizeLinear", value, step, zero)
        return self.op("MatMulIntegerToFloat", quantised, levels, step, scales, zero, domain=MICROSOFT)


def _quantise(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """To seven bits: on AVX2 without VNNI, products of full-range bytes overflow without any error."""
    scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 63
    return np.rint(weight / scales[:, None]).T.astype(np.int8), scales


@contextmanager
def writing_graph(path: Path, inputs: Mapping[str, Port], outputs: Mapping[str, Port]) -> Iterator[Graph]:
    with path.with_suffix(".weights").open("wb") as data:
        graph = Graph(data)
        yield graph
    body = helper.make_graph(graph.nodes, path.stem, _declare(inputs), _declare(outputs), graph.constants)
    operators = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
    path.write_bytes(helper.make_model(body, opset_imports=operators, ir_version=10).SerializeToString())


def _declare(ports: Mapping[str, Port]) -> list[onnx.ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
        for name, (kind, shape) in ports.items()
    ]
