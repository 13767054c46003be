"""What Dagster loads: the project in KGQA_PROJECT, or else the one in the working directory."""

import os
from pathlib import Path

from kgqa_dagster.orchestration.build import build_definitions

defs = build_definitions(Path(os.environ.get("KGQA_PROJECT", ".")).resolve())
