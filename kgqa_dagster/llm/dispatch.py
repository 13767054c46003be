"""Runs orders on the process's one event loop, where partitions share each model's concurrency."""

import asyncio
import threading
from collections.abc import Sequence

from kgqa_dagster.llm.batches import Batcher
from kgqa_dagster.llm.connection import Connection
from kgqa_dagster.llm.ledger import Ledger
from kgqa_dagster.llm.order import Order
from kgqa_dagster.llm.sender import Sender

_loop = asyncio.new_event_loop()
threading.Thread(target=_loop.run_forever, name="kgqa-calls", daemon=True).start()


def dispatch(orders: Sequence[Order], ledger: Ledger, stop: threading.Event) -> None:
    """Settle every request of the orders, or raise the first error that stopped one."""
    for order in orders:
        _ = order.endpoint.rates
    connections = [Connection(order.endpoint) for order in orders]
    work = [_send(order, ledger, connection, stop) for order, connection in zip(orders, connections, strict=True)]
    futures = [asyncio.run_coroutine_threadsafe(one, _loop) for one in work]
    try:
        errors = [future.exception() for future in futures]
    except BaseException:  # interrupted: the calls in flight are paid for, so let them land
        stop.set()
        for future in futures:
            future.exception()
        stop.clear()
        raise
    for error in filter(None, errors):
        raise error


async def _send(order: Order, ledger: Ledger, connection: Connection, stop: threading.Event) -> None:
    async with connection.client:
        await Batcher(order, ledger, connection.client, stop).run()
        await Sender(order, ledger, connection, stop).run()
