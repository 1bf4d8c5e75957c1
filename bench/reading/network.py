"""The main-content network in PyTorch, for training. `main_content/model.py` runs the same one in NumPy."""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import torch
from torch import nn
from torch.nn.functional import dropout, embedding_bag

from browsergate.content.main_content.features import score_features
from browsergate.content.main_content.model import ROUNDS

NAME_WIDTH, WORD_WIDTH, STATE_WIDTH, MESSAGE_WIDTH = 16, 12, 48, 16
DROPOUT = 0.2


def batch_of(pages):
    """Several pages as one graph. Each is a layout, its inputs, and a share of words to drop."""
    parts = defaultdict(list)
    blocks = boxes = names = 0
    for layout, inputs, share_dropped in pages:
        own = {
            "features": inputs.features,
            "size": layout.size,
            "box_name": inputs.box_name + names,
            "inline_name": inputs.inline_name + names,
            "page_name": np.full(layout.count, names),
            "box_weights": inputs.box_weights.T,
            "box": layout.box + boxes,
            "box_start": layout.start + blocks,
            "box_end": layout.end + blocks,
            "path": np.unique(layout.path, return_inverse=True)[1] + blocks,
            "starts": inputs.starts.T + blocks,
            "ends": inputs.ends.T + blocks,
        }
        for kind, bags in (("names", inputs.names), ("words", inputs.words)):
            # A word is dropped from the whole page at once, as if the site had chosen another.
            kept = torch.rand(bags.rows.max(initial=0) + 1).numpy()[bags.rows] >= share_dropped
            own |= {f"{kind}_rows": bags.rows, f"{kind}_sizes": np.diff(bags.bounds), f"{kind}_kept": kept}
        for name, array in own.items():
            parts[name].append(array)
        blocks, boxes, names = blocks + layout.count, boxes + len(layout.start), names + len(inputs.names.bounds) - 1
    tensors = {name: torch.from_numpy(np.concatenate(arrays)) for name, arrays in parts.items()}
    bags = {kind: [tensors[f"{kind}_{part}"] for part in ("rows", "sizes", "kept")] for kind in ("names", "words")}
    return SimpleNamespace(layouts=[page[0] for page in pages], **tensors, **bags)


def _embedded(table, rows, sizes, kept):
    offsets = sizes.cumsum(0) - sizes
    return embedding_bag(rows, table.weight, offsets, mode="sum", per_sample_weights=kept.float()).tanh()


class Network(nn.Module):
    def __init__(self, names, words, centre, spread, score_width, ranges):
        super().__init__()
        self.centre, self.spread = torch.from_numpy(centre), torch.from_numpy(spread)
        self.names, self.words = nn.Embedding(names, NAME_WIDTH), nn.Embedding(words, WORD_WIDTH)
        for table in (self.names, self.words):
            nn.init.normal_(table.weight, std=0.02)
        self.first = nn.Linear(len(centre) + WORD_WIDTH + 5 * NAME_WIDTH, STATE_WIDTH)
        seen = STATE_WIDTH + score_width + (ranges + 1) * MESSAGE_WIDTH
        self.messages = nn.ModuleList(nn.Linear(STATE_WIDTH, MESSAGE_WIDTH) for _ in range(ROUNDS))
        self.rounds = nn.ModuleList(nn.Linear(seen, STATE_WIDTH) for _ in range(ROUNDS))
        self.verdicts = nn.ModuleList(nn.Linear(STATE_WIDTH, 1) for _ in range(ROUNDS + 1))

    def forward(self, batch):
        """The logits of each block of a batch, before the first round and after each."""
        count = len(batch.features)
        names, words = _embedded(self.names, *batch.names), _embedded(self.words, *batch.words)
        boxes = names.index_select(0, batch.box_name)
        weighted = torch.hstack([boxes * weight[:, None] for weight in batch.box_weights.T])
        steps = torch.zeros(count + 1, weighted.shape[1]).index_add(0, batch.box_start, weighted)
        parts = [
            dropout((batch.features - self.centre) / self.spread, DROPOUT / 2, self.training),
            words,
            boxes.index_select(0, batch.box),
            names.index_select(0, batch.inline_name),
            names.index_select(0, batch.page_name),
            steps.index_add(0, batch.box_end, -weighted).cumsum(0)[:-1],
        ]
        state = dropout(self.first(torch.hstack(parts)).relu(), DROPOUT, self.training)
        weight = batch.size.sqrt()[:, None]
        logits = [self.verdicts[0](state)[:, 0]]
        for number in range(ROUNDS):
            rows = torch.hstack([self.messages[number](state).tanh() * weight, weight])
            sums = nn.functional.pad(rows.cumsum(0), (0, 0, 1, 0))
            ranges = sums.index_select(0, batch.ends.ravel()) - sums.index_select(0, batch.starts.ravel())
            alike = torch.zeros(count, rows.shape[1]).index_add(0, batch.path, rows).index_select(0, batch.path)
            pooled = torch.cat([ranges.view(count, -1, rows.shape[1]), alike[:, None]], 1)
            means = (pooled[..., :-1] / (pooled[..., -1:].detach() + 1)).reshape(count, -1)
            by_page = logits[-1].detach().sigmoid().split([layout.count for layout in batch.layouts])
            scores = np.vstack([*map(score_features, batch.layouts, (each.numpy() for each in by_page))])
            change = self.rounds[number](torch.hstack([state, torch.from_numpy(scores), means])).relu()
            state = state + dropout(change, DROPOUT, self.training)
            logits.append(self.verdicts[number + 1](state)[:, 0])
        return logits

    def arrays(self):
        """The weights as the NumPy model wants them, with the scaling of the features folded into the first layer."""
        arrays = {name: value.detach().numpy().copy() for name, value in self.named_parameters()}
        scaled = arrays["first.weight"][:, : len(self.centre)]
        scaled /= self.spread.numpy()
        arrays["first.bias"] -= scaled @ self.centre.numpy()
        tables = ("names.weight", "words.weight")
        return {name: np.ascontiguousarray(value if name in tables else value.T) for name, value in arrays.items()}
