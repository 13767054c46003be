"""What a stage uses to call models: give a task and rows, get a reply or a failure for each row."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic

import orjson

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.llm.endpoint import Endpoint
from kgqa_dagster.llm.prompts import Prompt, R, Task, load_prompt
from kgqa_dagster.llm.replies import CALL_FAILED, NOT_ASKED, Failure

if TYPE_CHECKING:
    from kgqa_dagster.llm.order import Order

MAX_FAILURE_RATE = 0.5
stop = threading.Event()
"""Set this to make every caller in the process send nothing more, keep what is in flight, and raise."""


@dataclass(frozen=True)
class Ask(Generic[R]):
    """A task for some rows. `model` defaults to the one in the task's role; another `draw` asks again."""

    task: Task[R]
    rows: Sequence[dict[str, Any]]
    model: str | None = None
    draw: int = 0


@dataclass
class Caller:
    """Calls on behalf of one asset and partition. A dry caller reads the ledger and counts what it lacks."""

    project: Project
    asset: str
    relation: str = ""
    dry: bool = False
    report: Callable[[str], None] = lambda _: None
    prompts: dict[str, Prompt] = field(default_factory=dict)
    stats: dict[str, float] = field(default_factory=lambda: defaultdict(int))
    planned: set[str] = field(default_factory=set)  # keys that a plan has counted already, or a batch holds
    _asked: Counter[tuple[str, str]] = field(default_factory=Counter)  # by task and model, over all asks
    _failed: Counter[tuple[str, str]] = field(default_factory=Counter)
    _reported: tuple[float, int] | None = None

    def prompt(self, task: Task[Any]) -> Prompt:
        """Read once, so that the text that is hashed is the text that is sent."""
        if task.name not in self.prompts:
            self.prompts[task.name] = load_prompt(self.project, task)
        return self.prompts[task.name]

    def endpoint(self, name: str) -> Endpoint:
        if name not in self.project.models:
            raise KgqaError(f"kgqa.yaml has no model `{name}`. It has: {', '.join(self.project.models) or 'none'}.")
        return Endpoint(name, self.project.models[name])

    def ask(self, task: Task[R], rows: Sequence[dict[str, Any]], model: str | None = None) -> list[R | Failure]:
        return self.ask_all([Ask(task, rows, model)])[0]

    def ask_all(self, asks: Sequence[Ask[Any]]) -> list[list[Any]]:
        """Several asks side by side."""
        from kgqa_dagster.llm.claims import batched
        from kgqa_dagster.llm.ledger import open_ledger

        ledger = open_ledger(self.project)
        keyed = [self._order(ask) for ask in asks]
        orders = [order for order, _ in keyed]
        with ledger.engine.connect() as db:
            for order in orders:
                order.take_stored(db, order.missing)
            if self.dry:
                self.planned.update(batched(db))
        try:
            if self.dry:
                self._count_missing(orders)
            elif unfinished := [order for order in orders if order.missing]:
                from kgqa_dagster.llm.dispatch import dispatch

                dispatch(unfinished, ledger, stop)
        finally:
            self._tally(orders)
        for order in orders:
            kind = order.task.name, order.endpoint.name
            self._asked[kind] += len(order.texts)
            self._failed[kind] += order.failures
            if not self.dry and order.failures and self._failed[kind] > max(2, MAX_FAILURE_RATE * self._asked[kind]):
                raise order.too_many_failures()
        return [[order.outcomes[key] for key in keys] for order, keys in keyed]

    def _order(self, ask: Ask[Any]) -> tuple["Order", list[str]]:
        from kgqa_dagster.llm.order import Order

        prompt = self.prompt(ask.task)
        endpoint = self.endpoint(ask.model or self.project.models_in(ask.task.role)[0])
        common = digest(endpoint.identity, ask.task.name, orjson.dumps(ask.task.schema).decode(), ask.draw, length=32)
        texts = [prompt.render(row) for row in ask.rows]
        keys = [digest(common, text, length=32) for text in texts]
        account = {"asset": self.asset, "relation": self.relation, "model": endpoint.name}
        account |= {"prompt": ask.task.name, "prompt_version": prompt.version}
        by_key = dict(zip(keys, texts, strict=True))
        return Order(ask.task, endpoint, account, by_key, self.project.budget_usd, self._progress), keys

    def _count_missing(self, orders: Iterable["Order"]) -> None:
        for order in orders:
            if missing := order.missing:
                new = [key for key in missing if key not in self.planned]
                self.planned.update(new)
                usage = order.expected(new)
                cost = order.endpoint.rates.cost(usage)
                self._add(calls=len(new), input_tokens=usage.input, output_tokens=usage.output)
                self._add(cost_usd=cost, not_asked=len(missing))
                order.outcomes.update(dict.fromkeys(missing, Failure(NOT_ASKED)))

    def _tally(self, orders: Iterable["Order"]) -> None:
        for order in orders:
            self._add(requests=len(order.texts), calls=order.sent, ledger_hits=order.answered - order.sent)
            self._add(failures=order.failures, cost_usd=order.paid_usd)
            if not self.dry:
                self._add(input_tokens=order.input_tokens, output_tokens=order.output_tokens)
            reasons = (outcome.reason for outcome in order.outcomes.values() if isinstance(outcome, Failure))
            self.stats["to_retry"] += sum(reason == CALL_FAILED for reason in reasons)

    def _add(self, **amounts: float) -> None:
        for name, amount in amounts.items():
            self.stats[name] += amount

    def _progress(self, order: "Order") -> None:
        """Every five seconds while replies come in, and every minute while none does."""
        now, (then, done) = time.monotonic(), self._reported or (time.monotonic(), 0)
        self._reported = then, done
        if now > then + (5 if len(order.outcomes) > done else 60):
            self.report(f"{order.task.name}: {len(order.outcomes):,} of {len(order.texts):,}, ${order.paid_usd:.4f}")
            self._reported = now, len(order.outcomes)
