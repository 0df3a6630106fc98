"""`emphora train` and `emphora evaluate`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import training
from corpus.commands.options import Db, Format, Output, group
from corpus.commands.render import print_rows, say
from corpus.support.extras import require
from training.commands.boundaries import boundaries
from training.commands.options import Dataset, Device, ModelFolder, Out, Overwrite, Seed
from training.tagger.settings import DEFAULT_ENCODER, DEFAULT_VECTORS, MODELS, Settings

app = group("Train a model on a dataset.")


def _command(task: str) -> Callable[..., None]:
    def train(
        dataset: Dataset,
        out: Out,
        aux: Annotated[
            str | None, typer.Option(metavar="DATASET", help="An auxiliary task that shares the encoder.")
        ] = None,
        model: Annotated[
            str, typer.Option(metavar="|".join(MODELS), help="The encoder.", autocompletion=lambda: MODELS)
        ] = "bilstm",
        epochs: Annotated[
            int | None, typer.Option(min=1, help="At most. Default: 30; transformer 2.")
        ] = None,
        seed: Seed = 1,
        patience: Annotated[
            int | None, typer.Option(help="Stop after so many epochs with no gain on dev. Default: 3.")
        ] = None,
        vectors: Annotated[
            str | None,
            typer.Option(
                "--vectors",
                "--embeddings",
                metavar="FILE|MODEL|none",
                help=f"An LSTM's word vectors: word2vec, GloVe, or a hub model. Default: {DEFAULT_VECTORS}.",
            ),
        ] = None,
        encoder: Annotated[
            str | None,
            typer.Option(
                metavar="MODEL", help=f"The transformer: hub name or folder. Default: {DEFAULT_ENCODER}."
            ),
        ] = None,
        feeding: Annotated[
            str | None, typer.Option(metavar="ORDER", help="An epoch with --aux, such as 'A:2000 C:full'.")
        ] = None,
        batch_size: Annotated[int | None, typer.Option(help="Sentences. Default: 32.")] = None,
        learning_rate: Annotated[float | None, typer.Option(help="Default: 1; transformer 8e-5.")] = None,
        graded: Annotated[
            bool, typer.Option("--graded", help="For emphasis: learn how prominent each word is, too.")
        ] = False,
        device: Device = None,
        overwrite: Overwrite = False,
        db: Db = None,
        output: Format = Output.TABLE,
    ) -> None:
        if model.lower() == "transformer" and vectors:
            raise typer.BadParameter(
                "a transformer has its own; choose it with --encoder", param_hint="--vectors"
            )
        if model.lower() != "transformer" and encoder:
            raise typer.BadParameter("add --model transformer", param_hint="--encoder")
        settings: dict[str, Any] = {
            "model": model.lower(),
            "epochs": epochs,
            "seed": seed,
            "patience": patience,
        }
        settings |= {"vectors": vectors, "encoder": encoder, "feeding": feeding}
        settings |= {"batch_size": batch_size, "learning_rate": learning_rate, "graded": graded}
        Settings.of(**settings)  # refuse wrong usage before saying that training has begun
        require("train")
        say(f"Training {model} on {dataset}. If it is stopped, the same command goes on from the last epoch.")
        trained = training.train(
            task,
            dataset,
            out,
            aux=aux,
            db=db,
            overwrite=overwrite,
            device=device,
            report=say_epoch,
            **settings,
        )
        from training.tagger.workflow import score_rows

        print_rows(score_rows(trained, "dev", trained.about["dev"], trained.about["dev_lookup"]), output)
        used = " and ".join(each["name"] for each in trained.about["datasets"].values())
        epoch = trained.about["best_epoch"]
        say(f"Saved epoch {epoch} on {used} to {out}. `emphora evaluate` scores it on test.")

    return train


app.command("emphasis", help="Learn from text alone which words a reader emphasises.")(_command("emphasis"))
app.command("compression", help="Learn which words of a sentence can be deleted.")(_command("compression"))
app.command()(boundaries)


def say_epoch(row: dict[str, float]) -> None:
    scores = "  ".join(f"{name} {row[name]:.2f}" for name in ("AUC", "W.Acc", "F1_1", "S.Acc"))
    pace = f"{row['seconds']:.0f} s, {row['words'] / row['seconds']:,.0f} words/s"
    say(f"epoch {row['epoch']}  loss {row['loss']:.3f}  dev {scores}  ({pace})")


def evaluate(
    model: ModelFolder,
    dataset: Dataset,
    split: Annotated[
        str,
        typer.Option(
            metavar="train|dev|test",
            help="The split to score.",
            autocompletion=lambda: ("train", "dev", "test"),
        ),
    ] = "test",
    device: Device = None,
    db: Db = None,
    output: Format = Output.TABLE,
) -> None:
    """Score a model on a dataset, leaving out whatever it learnt from or was tuned on."""
    print_rows(training.evaluate(model, dataset, split.lower(), db=db, device=device), output)
