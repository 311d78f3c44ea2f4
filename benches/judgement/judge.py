"""Reports how the weights do on owners left out of their fit, and with --write fits them to every file."""

import argparse
import tempfile
from pathlib import Path

import corpus
import facts
import layout
import product
import relevance


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/judgement/run", description=__doc__)
    parser.add_argument("--write", action="store_true", help="also fit to every file, and write config/weights")
    parser.add_argument("--model", type=Path, metavar="FILE", help="a configuration whose engine is a model to score")
    options = parser.parse_args()
    files, more = corpus.load(), corpus.load("more-labels.tsv")
    with tempfile.TemporaryDirectory() as scratch:
        folders = {fold: Path(scratch, str(fold)) for fold in range(corpus.FOLDS)}
        # No file is in this fold, so nothing is left out of its fit.
        fits = folders | ({corpus.FOLDS: product.PROJECT / "config/weights"} if options.write else {})
        units = layout.examples(files + more)
        product.each(lambda fold: layout.fit([one for one in units if one.file.fold != fold], fits[fold]), fits)
        sentences = facts.examples(files + more, folders)
        product.each(lambda fold: facts.fit([one for one in sentences if one.file.fold != fold], fits[fold]), fits)
        asked = relevance.load(files)
        choices = relevance.choices(asked, folders)
        product.each(lambda fold: relevance.fit([one for one in choices if one.fold != fold], fits[fold]), fits)
        layout.report(files, folders)
        facts.report(files, folders, options.model)
        relevance.report(asked, folders)


if __name__ == "__main__":
    main()
