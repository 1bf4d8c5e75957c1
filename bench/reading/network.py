"""The main-content network on PyTorch tensors, for training, and several pages as one graph."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import pad

from browsergate.content.main_content.graph import PageGraph, Spans
from browsergate.content.main_content.model import PAGE_TYPES, Network

EMBEDDING_WIDTHS = {"names": 16, "cues": 8}
LAYER_WIDTHS = {"blocks": 48, "sections": 40, "up": 12, "down": 12, "score": 1, "page_type": len(PAGE_TYPES)}
DROPOUT, FEATURE_DROPOUT = 0.15, 0.1
# For each field of indices, a field as long as what it points into.
TARGETS = {
    "name_bounds": "name_words",
    "run_bounds": "box_name",
    "cue_bounds": "cues",
    **dict.fromkeys(("box_name", "inline_name", "page_name"), "name_bounds"),
    **dict.fromkeys(("block_run", "section_run"), "run_bounds"),
    **dict.fromkeys(("block_sections", "section_sections", "by_end", "begun_and_ended"), "section_run"),
    **dict.fromkeys(("around_block", "around_section", "by_path", "alike"), "block_run"),
}


def batch_of(graphs):
    """Several pages as one graph of tensors."""
    lengths = {name: np.cumsum([0] + [len(getattr(graph, name)) for graph in graphs]) for name in {*TARGETS.values()}}

    def joined(parts, target=None):
        if isinstance(parts[0], Spans):
            bounds, *scales = zip(*parts, strict=True)
            return Spans(joined(bounds, target), *map(joined, scales))
        shifted = [part + offset for part, offset in zip(parts, lengths[target], strict=False)] if target else parts
        return torch.from_numpy(np.ascontiguousarray(np.concatenate(shifted)))

    fields = zip(PageGraph._fields, zip(*graphs, strict=True), strict=True)
    return PageGraph(*(joined(parts, TARGETS.get(name)) for name, parts in fields))


class TorchNetwork(nn.Module, Network):
    forward = Network.forward

    def __init__(self, rounds, table_sizes, sample):
        """`sample` is a batch, from which the layers take their sizes and the features their scale."""
        super().__init__()
        self.rounds = rounds
        self.tables = nn.ParameterDict(
            {name: 0.02 * torch.randn(size, EMBEDDING_WIDTHS[name]) for name, size in table_sizes.items()}
        )
        features = {"blocks": sample.block_features, "sections": sample.section_features}
        self.scales = {layer: (values.mean(0), values.std(0) + 0.1) for layer, values in features.items()}
        self.layers = nn.ModuleDict()
        self.word_masks = None
        with torch.no_grad():
            self.eval()(sample)
        self.train()

    def linear(self, layer, inputs):
        if layer not in self.layers:
            self.layers[layer] = nn.Linear(inputs.shape[1], LAYER_WIDTHS[layer.rstrip("0123456789")])
        return self.layers[layer](inputs)

    def hidden(self, layer, first, *others):
        if layer in self.scales:
            centre, spread = self.scales[layer]
            first = self._dropout((first - centre) / spread, FEATURE_DROPOUT)
        return self._dropout(self.linear(layer, self.join([first, *others])).relu(), DROPOUT)

    def _dropout(self, values, share):
        return values * (torch.rand_like(values).ge_(share) / (1 - share)) if self.training else values

    def embed(self, table, rows):
        vectors = self.take(self.tables[table], rows)
        return vectors * self.word_masks[table] if self.training else vectors

    def take(self, rows, indices):
        return rows.index_select(0, indices.reshape(-1)).view(*indices.shape, rows.shape[1])

    def running_sums(self, rows):
        return pad(rows.cumsum(0), (0, 0, 1, 0))

    def join(self, columns):
        return torch.cat(columns, -1)

    def tanh(self, values):
        return values.tanh()

    def arrays(self):
        """The weights as the NumPy model wants them, with the scaling of the features folded into the first layers."""
        weights = {name: value.detach().clone() for name, value in self.layers.named_parameters()}
        for layer, (centre, spread) in self.scales.items():
            scaled = weights[f"{layer}.weight"][:, : len(centre)]
            scaled /= spread
            weights[f"{layer}.bias"] -= scaled @ centre
        tables = {name: table.detach().numpy() for name, table in self.tables.items()}
        return tables | {name: np.ascontiguousarray(value.numpy().T) for name, value in weights.items()}
