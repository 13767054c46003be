"""The pace against a provider's token bucket, on a simulated clock."""

from collections import deque
from types import SimpleNamespace

import pytest

from kgqa_dagster.config.models import Model
from kgqa_dagster.llm import pacing
from kgqa_dagster.llm.ledger import open_ledger

PER_SECOND, BURST = 20_000, 40_000
INPUT, OUTPUT, LIMIT = 300, 50, 500
TICK, TICKS = 0.1, 600


@pytest.mark.parametrize("counted", [INPUT + OUTPUT, INPUT + LIMIT], ids=["tokens used", "token limit"])
@pytest.mark.parametrize("sends_headers", [True, False], ids=["headers", "configured"])
def test_nearly_all_of_a_token_limit_is_used_and_little_refused(folder, monkeypatch, counted, sends_headers):
    model = Model(model="any", tokens_per_minute=None if sends_headers else PER_SECOND * 60)
    level, flying, accepted, refused = BURST, deque(), 0, 0
    with open_ledger(folder.project).exclusive() as db:
        for tick in range(TICKS):
            monkeypatch.setattr(pacing, "time", SimpleNamespace(time=lambda now=tick * TICK: now))
            level = min(BURST, level + PER_SECOND * TICK)
            with pacing.shared_pace(db, "scope", model) as pace:
                while flying and flying[0][0] <= tick:
                    _, ticket, left = flying.popleft()
                    if left is None:
                        pace.throttled(TICK)
                        continue
                    pace.correct(ticket, INPUT, OUTPUT, LIMIT)
                    if sends_headers:
                        headers = {"limit": PER_SECOND * 60, "remaining": left}
                        pace.hear(ticket, {f"x-ratelimit-{what}-tokens": n for what, n in headers.items()})
                    pace.answered = True
                while not pace.wait() and len(flying) < (64 if pace.answered else 1):
                    ticket, fits = pace.grant(INPUT * 1.2 + OUTPUT, INPUT * 1.2 + LIMIT), level >= counted
                    level, accepted, refused = level - fits * counted, accepted + fits, refused + (not fits)
                    flying.append((tick + 3, ticket, level if fits else None))
    assert accepted * counted >= 0.95 * PER_SECOND * TICK * TICKS
    assert refused < 0.01 * accepted
