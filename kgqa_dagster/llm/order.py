"""The requests of one task to one model, and what has come of each so far."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson
import sqlalchemy as sa

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm import replies
from kgqa_dagster.llm.endpoint import Endpoint
from kgqa_dagster.llm.ledger import lookup
from kgqa_dagster.llm.prompts import Task
from kgqa_dagster.llm.replies import Failure, Usage

BYTES_PER_TOKEN = 4
TYPICAL_OUTPUT_TOKENS = 250  # for estimates, until some replies are known


@dataclass
class Order:
    task: Task[Any]
    endpoint: Endpoint
    account: dict[str, str]
    texts: dict[str, str]  # by ledger key
    budget_usd: float
    progress: Callable[["Order"], None]
    outcomes: dict[str, Any] = field(default_factory=dict)
    failures: int = 0
    sent: int = 0
    paid_usd: float = 0
    # Over all replies, whichever run paid for them:
    answered: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def missing(self) -> list[str]:
        return [key for key in self.texts if key not in self.outcomes]

    @cached_property
    def _overhead(self) -> int:
        return len(orjson.dumps(self.task.schema)) + 100

    def input_bytes(self, key: str) -> int:
        return len(self.texts[key].encode()) + self._overhead

    def worst_usd(self, key: str) -> float:
        return self.endpoint.rates.worst_case(self.input_bytes(key), self.endpoint.model.token_limit)

    def expected(self, keys: Sequence[str]) -> Usage:
        """The tokens that these requests will probably take."""
        output = self.output_tokens / self.answered if self.answered else TYPICAL_OUTPUT_TOKENS
        output = min(output, self.endpoint.model.token_limit)
        return Usage(sum(map(self.input_bytes, keys)) // BYTES_PER_TOKEN, round(output * len(keys)))

    def take_stored(self, db: sa.Connection, keys: Sequence[str], paid_now: Container[str] = ()) -> None:
        for key, row in lookup(db, keys, self.endpoint.model.token_limit).items():
            self.accept(row._asdict(), paid_now=key in paid_now)

    def accept(self, record: dict[str, Any], paid_now: bool) -> None:
        """Parse a reply, once the ledger has it."""
        key, input_tokens = record["key"], record["input_tokens"]
        self.answered += 1
        self.input_tokens += input_tokens
        self.output_tokens += record["output_tokens"]
        if paid_now:
            self.sent += 1
            self.paid_usd += record["cost_usd"]
        if input_tokens >= 2000 and len(self.texts[key]) > 8 * input_tokens:  # Ollama cuts prompts silently
            advice = "the server read only part of the prompt: enlarge its context and give the model a new `identity`"
            self.settle(key, Failure(replies.REJECTED, advice))
        else:
            self.settle(key, replies.parse(record["body"], self.task.reply))

    def settle(self, key: str, outcome: Any) -> None:
        self.outcomes[key] = outcome
        if isinstance(outcome, Failure):  # a contestant's refusal or nonsense is its answer, not a fault
            self.failures += self.task.role != "contestant" or outcome.reason not in (replies.REFUSED, replies.INVALID)

    def too_many_failures(self) -> KgqaError:
        failures = [outcome for outcome in self.outcomes.values() if isinstance(outcome, Failure)]
        commonest = Counter(failures).most_common(1)[0][0]
        return KgqaError(
            f"{self.failures:,} of {len(self.outcomes):,} `{self.task.name}` calls to `{self.endpoint.name}` failed, "
            f"so no table was stored. The commonest cause: {commonest.reason} ({commonest.detail})."
        )

    def over_budget(self, spent: float) -> KgqaError:
        missing = self.missing
        needed = self.endpoint.rates.cost(self.expected(missing)) + self.worst_usd(missing[0])
        return KgqaError(
            f"The budget is reached: ${spent:,.4f} of ${self.budget_usd:,.4f} is spent or held by open batches, and "
            f"the {len(missing):,} `{self.task.name}` calls left need about ${needed:,.4f}. Raise budget_usd in "
            "kgqa.yaml and run again; nothing paid for is lost."
        )
