"""Write a learnt acoustic model to a file, for use in another corpus or with `emphora align`."""

from pathlib import Path

from corpus.db.connection import Connection, reading
from corpus.db.learnt import models_in_use, read_model_content
from corpus.errors import EmphoraError, UsageError
from corpus.exports.tables import check_free
from corpus.support.atomic import whole_file
from corpus.text.languages.codes import language_code


def export_model(
    connection: Connection, path: Path, language: str | None, run: str | None, overwrite: bool
) -> str:
    """Write the model, and return the language that it was used for."""
    with reading(connection):
        models = models_in_use(connection, run)
        if not models:
            whose = f"there is no alignment run {run!r} with a" if run else "no passage is aligned with a"
            raise EmphoraError(
                f"{whose} learnt model. `ingest` learns none for English, from a few seconds of speech, "
                "or where the English model fits well; such recordings need no model file."
            )
        chosen = language_code(language) if language else next(iter(models))
        if chosen not in models or (len(models) > 1 and not language):
            raise UsageError(f"there are models for {', '.join(models)}; choose one of them with --language")
        content = read_model_content(connection, models[chosen])
    assert content is not None
    with whole_file(path) as draft:
        check_free(path, overwrite)
        draft.write_bytes(content)
    return chosen
