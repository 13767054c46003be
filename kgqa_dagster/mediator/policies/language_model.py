"""The paper's language-model policy: a frozen encoder, the term features, and a small trained head."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from kgqa_dagster.config.augmentation import Encoder
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.mediator.policies.base import Outcome, Policy
from kgqa_dagster.mediator.policies.features import PaperFeatures
from kgqa_dagster.mediator.terms import Record, Records

EPSILON = 0.05
BUFFER = 30
PREFIX_LENGTH = 5


@dataclass(frozen=True, eq=False)
class Tokens:
    """A row as the encoder reads it, without the start and end tokens."""

    ids: torch.Tensor
    columns: torch.Tensor
    pooling: torch.Tensor  # terms by tokens: takes the mean of a term's sub-words, or zero if they were cut off
    features: torch.Tensor


class LanguageModel(Policy):
    def __init__(self, table: Records, length: int, settings: Encoder, seed: int) -> None:
        super().__init__(table, length)
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(settings.model)
            self.encoder = transformers.AutoModel.from_pretrained(settings.model).eval().requires_grad_(False)
        except (OSError, ValueError) as error:
            raise KgqaError(f"The encoder {settings.model} cannot be loaded: {str(error).splitlines()[0]}") from None
        if self.tokenizer.cls_token_id is None or self.tokenizer.sep_token_id is None:
            raise KgqaError(f"{settings.model} has no start and end tokens. Choose a BERT-like encoder.")
        self.settings, self.features, self.random = settings, PaperFeatures(table), np.random.default_rng(seed)
        self.embed = self.encoder.get_input_embeddings()
        width, hidden = self.embed.embedding_dim, self.encoder.config.hidden_size
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            layers = [torch.nn.Linear(*size) for size in ((hidden + self.features.size, 128), (128, 64), (64, 1))]
            self.trained = torch.nn.Module()
            self.head = self.trained.head = torch.nn.Sequential(
                layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2], torch.nn.Sigmoid()
            )
            prefix = self.embed(torch.randint(self.embed.num_embeddings, (PREFIX_LENGTH * settings.prefix_tuning,)))
        self.prefix = self.trained.prefix = torch.nn.Parameter(prefix, settings.prefix_tuning)
        attributes = torch.zeros(len(table.columns), width)
        self.attributes = self.trained.attributes = torch.nn.Parameter(attributes, settings.attribute_encoding)
        self.optimizer = torch.optim.Adam(self.trained.parameters(), lr=0.001)
        self.buffer: deque[tuple[Record, dict[str, float]]] = deque(maxlen=BUFFER)
        self._tokens = lru_cache(maxsize=4 * BUFFER)(self._tokenize)
        self._fixed = lru_cache(maxsize=4 * BUFFER)(lambda row: self._encode([row])[0])

    def _tokenize(self, row: Record) -> Tokens:
        """When the row is too long, its longest cells lose their ends."""
        cells = self.tokenizer(list(row.cells), add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        room = min(self.settings.max_tokens, self.tokenizer.model_max_length - 2 - PREFIX_LENGTH)
        places = [(i, column) for column, ids in enumerate(cells["input_ids"]) for i in range(len(ids))]
        kept = sorted((column, i) for i, column in sorted(places)[:room])
        columns = np.array([column for column, _ in kept], dtype=int)
        starts, ends = np.reshape([cells["offset_mapping"][column][i] for column, i in kept], (-1, 2)).T
        candidates = self.features.of(row)
        pooling = np.zeros((len(candidates.occurrences), len(kept)), dtype=np.float32)
        for term, occurrences in zip(pooling, candidates.occurrences.values(), strict=True):
            for one in occurrences:
                term[(columns == one.column) & (ends > one.start) & (starts < one.start + len(one.word))] = 1
        return Tokens(
            torch.tensor([cells["input_ids"][column][i] for column, i in kept], dtype=torch.long),
            torch.from_numpy(columns),
            torch.from_numpy(pooling / pooling.sum(axis=1, keepdims=True).clip(min=1)),
            torch.from_numpy(candidates.features).float(),
        )

    def _encode(self, rows: Sequence[Record]) -> list[torch.Tensor]:
        """The head's input for each term of each row."""
        start, end = self.embed(torch.tensor([[self.tokenizer.cls_token_id], [self.tokenizer.sep_token_id]]))
        tokens = [self._tokens(row) for row in rows]
        inputs = [torch.cat([start, self.prefix, self.embed(t.ids) + self.attributes[t.columns], end]) for t in tokens]
        pad = torch.nn.utils.rnn.pad_sequence
        mask = pad([torch.ones(len(one), dtype=torch.long) for one in inputs], batch_first=True)
        states = self.encoder(inputs_embeds=pad(inputs, batch_first=True), attention_mask=mask).last_hidden_state
        return [
            torch.cat([t.pooling @ state[1 + len(self.prefix) :][: len(t.ids)], t.features], dim=1)
            for t, state in zip(tokens, states, strict=True)
        ]

    def _inputs(self, rows: Sequence[Record]) -> list[torch.Tensor]:
        tuned = self.settings.prefix_tuning or self.settings.attribute_encoding
        return self._encode(rows) if tuned else [self._fixed(row) for row in rows]

    def choose(self, row: Record, explore: bool = True) -> list[str]:
        with torch.no_grad():
            left = self.head(self._inputs([row])[0])[:, 0].argsort(descending=True, stable=True).tolist()
        chosen: list[int] = []
        while left and len(chosen) < self.length:
            at_random = explore and self.random.random() < EPSILON
            chosen.append(left.pop(self.random.integers(len(left)) if at_random else 0))
        return self.features.of(row).words(chosen)

    def learn(self, row: Record, outcome: Outcome) -> None:
        if not outcome.words:
            return
        self.buffer.append((row, outcome.rewards()))
        batch = [self.buffer[i] for i in self.random.permutation(len(self.buffer))[: self.settings.batch]]
        sent = [self.features.of(one).rewarded(rewards) for one, rewards in batch]
        inputs = self._inputs([one for one, _ in batch])
        predicted = self.head(torch.cat([terms[places] for terms, (places, _) in zip(inputs, sent, strict=True)]))
        targets = torch.from_numpy(np.concatenate([rewards for _, rewards in sent])).float()
        self.optimizer.zero_grad()
        torch.nn.functional.mse_loss(predicted[:, 0], targets).backward()
        torch.nn.utils.clip_grad_norm_(self.trained.parameters(), 1)
        self.optimizer.step()

    def state(self) -> dict[str, Any]:
        return {
            "weights": {name: values.numpy() for name, values in self.trained.state_dict().items()},
            "buffer": [(row.id, row.cells, rewards) for row, rewards in self.buffer],
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name, values in self.trained.state_dict().items():
            values.copy_(torch.tensor(state["weights"][name]).reshape(values.shape))
        self.buffer.extend((Record(row, tuple(cells)), rewards) for row, cells, rewards in state["buffer"])
