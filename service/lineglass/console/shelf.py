"""The models that the console has taught or replaced, and which of them each recipe should use."""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from lineglass.history.database import FILE_NAME, open_history
from lineglass.judgement import Record
from lineglass.recipe import LoadedRecipe
from lineglass.whole_files import write_whole
from lineglass_drivers.errors import InputError

LISTED_SWITCHES = 20


class Switch(Record):
    time: datetime
    who: str
    model_hash: str
    previous_hash: str
    filed_hash: str
    """Of the station file's model. Once that file holds another, the switch no longer applies."""


class Shelf:
    """Lives in a history's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def model_path(self, model_hash: str | None) -> Path:
        return self.folder / "models" / f"{model_hash}.model"

    def outcome_path(self, recipe_number: int) -> Path:
        return self.folder / "models" / f"recipe-{recipe_number}.json"

    def put(self, loaded: LoadedRecipe) -> None:
        assert loaded.model is not None
        path = self.model_path(loaded.model_hash)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, loaded.model)

    def with_model(self, loaded: LoadedRecipe, model_hash: str) -> LoadedRecipe:
        path = self.model_path(model_hash)
        changed = replace(loaded, model=path.read_bytes() if path.is_file() else None)
        if changed.model_hash != model_hash:
            raise InputError(f"{path}: this model is missing or damaged")
        return changed

    def switches(self, recipe_number: int) -> list[Switch]:
        """Newest first."""
        if not (self.folder / FILE_NAME).is_file():
            return []
        with closing(open_history(self.folder)) as database:
            query = "SELECT body FROM model_switches WHERE recipe_number = ? ORDER BY id DESC LIMIT ?"
            rows = database.execute(query, (recipe_number, LISTED_SWITCHES))
            return [Switch.model_validate_json(body) for (body,) in rows]

    def switch(self, recipe_number: int, current: LoadedRecipe, model_hash: str, who: str) -> LoadedRecipe:
        """Record the change, and keep the current model as the way back."""
        changed = self.with_model(current, model_hash)
        self.put(current)
        earlier = [one for one in self.switches(recipe_number)[:1] if one.model_hash == current.model_hash]
        switch = Switch(
            time=datetime.now(UTC),
            who=who,
            model_hash=model_hash,
            previous_hash=current.model_hash or "",
            filed_hash=earlier[0].filed_hash if earlier else current.model_hash or "",
        )
        with closing(open_history(self.folder)) as database:
            row = (recipe_number, switch.model_dump_json())
            database.execute("INSERT INTO model_switches (recipe_number, body) VALUES (?, ?)", row)
        return changed

    def restored(self, recipe_number: int, filed: LoadedRecipe) -> LoadedRecipe | None:
        """The recipe with the model that it was last switched to, where that is not the station file's."""
        for last in self.switches(recipe_number)[:1]:
            if last.filed_hash == filed.model_hash != last.model_hash:
                return self.with_model(filed, last.model_hash)
        return None
