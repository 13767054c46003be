"""The mediator's policies side by side: MRR, MRR on held-out rows, MRR over interactions 151-250, and speed.

python -m benchmarks.mediator                           the policies that need no encoder
python -m benchmarks.mediator --policies lookahead --seeds 1          the default's speed
python -m benchmarks.mediator --policies lookahead lm --seeds 1
python -m benchmarks.mediator --short --policies idf lookahead lm lm+prefix lm+attributes lm+prefix+attributes
"""

import argparse
from pathlib import Path

from kgqa_dagster.config.augmentation import Encoder, Querying
from kgqa_dagster.mediator.simulation import Simulation, summary


def load(folder: Path) -> Simulation:
    return Simulation.from_files(*(folder / f"{name}.csv.gz" for name in ("local", "external", "matches")))


def settings(name: str) -> Querying:
    policy, *switches = name.split("+")
    tuned = {"prefix_tuning": "prefix" in switches, "attribute_encoding": "attributes" in switches}
    return Querying(policy=policy, encoder=Encoder(max_tokens=48, batch=4, **tuned))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--policies", nargs="+", default=["idf", "linucb", "hybrid", "lookahead"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--zipf", action="store_true")
    parser.add_argument("--short", action="store_true", help="one seed, 300 interactions, 200 held-out rows at most")
    given = parser.parse_args()
    seeds, interactions, held_out = (1, 300, 200) if given.short else (given.seeds, 2000, None)
    print(f"{'set':20}{'policy':22}{'MRR':>7}{'held out':>10}{'at 250':>8}{'a second':>10}")
    for folder in sorted((given.data / "mediator").iterdir()):
        simulation = load(folder)
        for name in given.policies:
            numbers = range(given.first_seed, given.first_seed + seeds)
            found = summary([simulation.run(settings(name), n, interactions, given.zipf, held_out) for n in numbers])
            figures = "{mrr:7.3f}{mrr_held_out:10.3f}{mrr_at_250:8.3f}{interactions_per_second:10.0f}".format(**found)
            print(f"{folder.name:20}{name:22}{figures}", flush=True)


if __name__ == "__main__":
    main()
