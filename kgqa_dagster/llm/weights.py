"""Finds, fetches and identifies the weights of an embedded model."""

import json
import sys
from pathlib import Path

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import cache_folder, file_digest, lock, replacing, write_text
from kgqa_dagster.ids import digest

CHECKPOINT = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def identity(local: str) -> str:
    """A hash of the weights, found without loading or downloading them."""
    return file_digest(Path(local)) if local.endswith(".gguf") else _hub_file(local)["hash"]


def gguf_file(local: str) -> Path:
    """The model as a GGUF file, downloaded and converted on first use."""
    if local.endswith(".gguf"):
        return Path(local)
    from huggingface_hub import hf_hub_download

    source = _hub_file(local)
    if source["name"].endswith(".gguf"):
        return Path(hf_hub_download(local, source["name"], revision=source["revision"]))
    target = cache_folder("models") / f"{source['hash']}.gguf"
    with lock(target.with_suffix(".lock")):
        if not target.exists():
            from kgqa_dagster.llm.convert import convert

            print(f"Downloading {local} and converting it, once, into {target.parent}", file=sys.stderr)
            files = [Path(hf_hub_download(local, name, revision=source["revision"])) for name in CHECKPOINT]
            with replacing(target) as draft:
                convert(files[0].parent, draft)
    return target


def _hub_file(repository: str) -> dict[str, str]:
    """Which file of the repository holds the weights. The hub is asked once, so later pushes change nothing."""
    memo = cache_folder("models") / f"{digest(repository)}.json"
    if not memo.exists():
        import huggingface_hub as hub

        try:
            names = [name for name in hub.list_repo_files(repository) if name.endswith(".gguf")]
            name = min(names, key=lambda name: ("q4" not in name.lower(), name), default=CHECKPOINT[-1])
            found = hub.get_hf_file_metadata(hub.hf_hub_url(repository, name))
        except Exception as error:
            raise KgqaError(f"Cannot find the model {repository} on huggingface.co: {error}") from error
        if not names and "smollm2" not in repository.lower():
            raise KgqaError(f"{repository} has no GGUF file. Set `local` to a repository with one, or to a .gguf file.")
        write_text(memo, json.dumps({"name": name, "revision": found.commit_hash, "hash": digest(found.etag)}))
    return json.loads(memo.read_text())
