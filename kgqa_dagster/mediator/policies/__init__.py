"""Policies choose a row's query. They know the source only through the outcomes of searches."""

from kgqa_dagster.config.augmentation import Querying
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.mediator.policies.base import Policy
from kgqa_dagster.mediator.policies.linear import Hybrid, LinUcb, StaticIdf
from kgqa_dagster.mediator.policies.lookahead import Lookahead
from kgqa_dagster.mediator.terms import Records


def make_policy(settings: Querying, table: Records, seed: int = 0) -> Policy:
    if settings.policy != "lm":
        kind = {"lookahead": Lookahead, "idf": StaticIdf, "linucb": LinUcb, "hybrid": Hybrid}[settings.policy]
        return kind(table, settings.terms)
    try:
        from kgqa_dagster.mediator.policies.language_model import LanguageModel
    except ModuleNotFoundError as error:
        raise KgqaError(f"The `lm` policy needs {error.name}: in the checkout, pip install '.[encoder]'") from None
    return LanguageModel(table, settings.terms, settings.encoder, seed)
