#!/usr/bin/env python3
"""Searches by meaning with a real all-MiniLM-L6-v2, through Ollama's own API and its OpenAI-compatible one.

    cargo build && python3 tests/real_embeddings.py [QUESTIONS]

Opt-in: it needs micromamba, and downloads Ollama and a 90 MB model once. It then prints what meaning gains on
QUESTIONS, a table as benches/recall/run.py reads it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from real_model import ROOT, download, serving

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# No query has a word of the note that it must find.
NOTES = {
    "caffeine": "Dana takes no coffee after noon.",
    "canine": "The neighbour's dog gets into the garden.",
    "toothache": "Dana sees the dentist on Thursdays.",
    "storage exhausted": "The export failed because the disk was full.",
    "sign-in trouble": "Users could not authenticate with their passwords.",
}


def install(folder: Path) -> None:
    download(folder, MODEL, "vocab.txt")
    # Ollama imports no folder within a model's, so the pooling's settings join the others.
    model = folder / "model"
    config, pooling, modules = (
        json.loads((model / name).read_text()) for name in ("config.json", "1_Pooling/config.json", "modules.json")
    )
    (model / "config.json").write_text(json.dumps(config | pooling))
    (model / "modules.json").write_text(json.dumps([module | {"path": "."} for module in modules]))
    (folder / "Modelfile").write_text("FROM ./model\nPARAMETER num_thread 1\nPARAMETER num_ctx 256\n")


def configuration(kind: str, url: str) -> str:
    return f'[engines.real]\nkind = "{kind}"\nurl = "{url}"\nmodel = "minilm"\n[meaning]\nengine = "real"\nwait = "5m"\n'


def check(binary: Path, settings: str) -> None:
    with tempfile.TemporaryDirectory() as home:

        def rows(*arguments: str) -> list[dict[str, object]]:
            command = [str(binary), *arguments, "--json"]
            done = subprocess.run(command, env={"HOME": home}, cwd=home, capture_output=True, check=False)
            assert not done.returncode and not done.stderr, f"{arguments}: {done}"
            return [json.loads(line) for line in done.stdout.splitlines()]

        # The last has more tokens than the model reads.
        Path(home, "memory.md").write_text("".join(f"- {note}\n" for note in [*NOTES.values(), "a{}=;" * 200]))
        Path(home, "config.toml").write_text(settings)
        assert rows("--config", "config.toml", "engine", "test", "real")[0]["ok"]
        for query, note in NOTES.items():
            assert not rows("recall", "memory.md", query), f"words alone find {query!r}"
            found = rows("--config", "config.toml", "recall", "memory.md", query)
            assert found and found[0]["text"] == f"- {note}", f"{query!r} found {found}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("questions", nargs="*", metavar="QUESTIONS", help="default: benches/recall/talk.tsv")
    parser.add_argument("--folder", type=Path, default=ROOT / "target/real-embeddings", help="where downloads are kept")
    arguments = parser.parse_args()
    binary = Path(os.environ.get("MEMCONDENSE", ROOT / "target/debug/memcondense")).resolve()
    folder = arguments.folder.resolve()
    install(folder)
    with serving(folder, "minilm") as url:
        for kind in ("ollama", "openai"):
            check(binary, configuration(kind, url))
            print(f"{kind}: each of {len(NOTES)} notes comes first for a query with none of its words", flush=True)
        (folder / "config.toml").write_text(configuration("ollama", url))
        bench = [sys.executable, ROOT / "benches/recall/run.py", "--meaning", folder / "config.toml"]
        subprocess.run(bench + arguments.questions, env=os.environ | {"MEMCONDENSE": str(binary)}, check=True)


if __name__ == "__main__":
    main()
