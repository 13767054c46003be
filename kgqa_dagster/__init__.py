"""Evidence-backed biomarker Q/A datasets from a knowledge graph and PubMed."""

import os

# onnxruntime and huggingface_hub report usage unless these are set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
