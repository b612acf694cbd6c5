"""The inventory: an SQLite file with every visit's map, containers, counts and photographs."""

import contextlib
import dataclasses
import datetime
import io
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiation_core.errors import InputError, Place
from radiation_core.files import write_atomic
from radiation_core.grid import Grid
from radiation_core.readings import Readings
from radiation_missions.missions.inspection.cloud import DepthCloud
from radiation_missions.missions.inspection.containers import Container
from radiation_missions.missions.inspection.settings import InspectionSettings, Kind
from radiation_missions.missions.inspection.surfaces import Surface

VERSION = 2
_APPLICATION = int.from_bytes(b"gzri", "big")
_SCHEMA = f"""
BEGIN;
CREATE TABLE visits (
    number INTEGER PRIMARY KEY, started TEXT NOT NULL, settings TEXT NOT NULL,
    is_finished INTEGER NOT NULL, piles_done TEXT NOT NULL, doubts TEXT NOT NULL,
    grid TEXT, occupancy BLOB, piles TEXT, cloud BLOB);
CREATE TABLE containers (
    visit INTEGER NOT NULL, number INTEGER NOT NULL, id TEXT, x REAL, y REAL, z REAL, yaw REAL,
    weight REAL, state TEXT, is_visited INTEGER, seconds REAL, strength REAL, deviation REAL,
    radius REAL, length REAL, plate TEXT, PRIMARY KEY (visit, number));
CREATE TABLE views (
    visit INTEGER NOT NULL, number INTEGER NOT NULL, photograph BLOB, surface BLOB,
    PRIMARY KEY (visit, number));
CREATE TABLE counts (
    visit INTEGER NOT NULL, x REAL, y REAL, z REAL, ax REAL, ay REAL, az REAL,
    counts REAL, seconds REAL);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
COMMIT;
"""
# In version 1 all containers were of the one kind that their visit's settings give.
_FROM_VERSION_1 = f"""
BEGIN;
ALTER TABLE containers ADD COLUMN radius REAL;
ALTER TABLE containers ADD COLUMN length REAL;
ALTER TABLE containers ADD COLUMN plate TEXT;
UPDATE containers SET (radius, length, plate) = (
    SELECT json_extract(settings, '$.radius'), json_extract(settings, '$.length'),
        json_extract(settings, '$.plate')
    FROM visits WHERE visits.number = containers.visit);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_STORED = 12  # of a `Container`'s fields, before its kind


@dataclass
class Visit:
    """One inspection, finished or not.

    Attributes:
        started: The time in UTC, as ISO 8601 writes it.
        piles_done: The indices of the piles that have been circled.
        doubts: A sentence for each reason not to trust it.
    """

    number: int
    started: str
    settings: InspectionSettings
    is_finished: bool = False
    piles_done: list[int] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    containers: list[Container] = field(default_factory=list)


class Inventory:
    """Each change is one transaction, so the file is whole wherever the process ends.

    Args:
        create: Whether to start a new file, if there is none, and to upgrade an old one.
    """

    def __init__(self, path: Path | str, create: bool = False) -> None:
        self.path = Path(path)
        if create and not self.path.exists():
            write_atomic(self.path, b"")
        if not self.path.is_file():
            raise InputError(Place(str(path)), "there is no such file")
        with self._file_errors():
            self._db = sqlite3.connect(self.path)
        try:
            self._check(create)
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def visits(self) -> list[Visit]:
        columns = "number, started, settings, is_finished, piles_done, doubts"
        with self._file_errors():
            return [
                Visit(
                    number,
                    started,
                    InspectionSettings(**json.loads(settings)),
                    bool(is_finished),
                    json.loads(piles_done),
                    json.loads(doubts),
                    [
                        Container(*row[1 : _STORED + 1], kind=Kind(*row[_STORED + 1 :]))  # type: ignore[misc]
                        for row in self._all(
                            "SELECT * FROM containers WHERE visit = ? ORDER BY number", number
                        )
                    ],
                )
                for number, started, settings, is_finished, piles_done, doubts in self._all(
                    f"SELECT {columns} FROM visits ORDER BY number"
                )
            ]

    def begin(self, settings: InspectionSettings) -> Visit:
        """Return the visit that was broken off, or else a new one."""
        visits = self.visits()
        if visits and not visits[-1].is_finished:
            return dataclasses.replace(visits[-1], settings=settings)
        now = datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")
        visit = Visit(len(visits) + 1, now, settings)
        self.save(visit)
        return visit

    def save(
        self,
        visit: Visit,
        containers: Iterable[Container] = (),
        counts: Readings | None = None,
        cloud: DepthCloud | None = None,
    ) -> None:
        """Store a visit's progress, with those of its containers that changed, and new counts."""
        number, settings = visit.number, json.dumps(dataclasses.asdict(visit.settings))
        progress = (
            settings,
            visit.is_finished,
            json.dumps(visit.piles_done),
            json.dumps(visit.doubts),
        )
        with self._file_errors(), self._db as db:
            db.execute(
                "INSERT INTO visits (number, started, settings, is_finished, piles_done, doubts) "
                "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (number) DO UPDATE "
                "SET (settings, is_finished, piles_done, doubts) = (?, ?, ?, ?)",
                (number, visit.started, *progress, *progress),
            )
            rows = [(number, *dataclasses.astuple(c)[:_STORED], *c.kind) for c in containers]
            db.executemany(f"REPLACE INTO containers VALUES (?{', ?' * (_STORED + 3)})", rows)
            if counts:
                columns = (
                    counts.points,
                    counts.axes,
                    counts.values * counts.durations,
                    counts.durations,
                )
                rows = [(number, *row) for row in np.column_stack(columns).tolist()]
                db.executemany(f"INSERT INTO counts VALUES (?{', ?' * 8})", rows)
            if cloud is not None:
                db.execute("UPDATE visits SET cloud = ? WHERE number = ?", (bytes(cloud), number))

    def save_map(
        self, visit: Visit, grid: Grid, occupancy: NDArray[np.int8], piles: list[Any]
    ) -> None:
        """Store a visit's map, and the outlines of its piles."""
        texts = json.dumps(dataclasses.astuple(grid)), json.dumps(piles)
        with self._file_errors(), self._db as db:
            db.execute(
                "UPDATE visits SET grid = ?, piles = ?, occupancy = ? WHERE number = ?",
                (*texts, zlib.compress(occupancy.tobytes()), visit.number),
            )

    def save_view(self, visit: Visit, container: Container, jpeg: bytes, face: Surface) -> None:
        np.save(stored := io.BytesIO(), face)
        row = visit.number, container.number, jpeg, stored.getvalue()
        with self._file_errors(), self._db as db:
            db.execute("REPLACE INTO views VALUES (?, ?, ?, ?)", row)

    def map(self, visit: Visit) -> tuple[Grid, NDArray[np.int8], list[Any]] | None:
        query = "SELECT grid, occupancy, piles FROM visits WHERE number = ? AND grid NOT NULL"
        with self._file_errors():
            for layout, cells, piles in self._all(query, visit.number):
                origin, resolution, shape = json.loads(layout)
                grid = Grid(tuple(origin), resolution, tuple(shape))
                occupancy = np.frombuffer(zlib.decompress(cells), np.int8).reshape(grid.shape)
                return grid, occupancy.copy(), json.loads(piles)
        return None

    def view(self, visit: Visit, container: Container) -> tuple[bytes, Surface] | None:
        """Return a container's photograph, as JPEG, and its surface."""
        query = "SELECT photograph, surface FROM views WHERE visit = ? AND number = ?"
        with self._file_errors():
            for jpeg, face in self._all(query, visit.number, container.number):
                return jpeg, np.load(io.BytesIO(face))
        return None

    def counts(self, visit: Visit) -> Readings:
        """Return the true rates that were counted while the robot stood still."""
        query = "SELECT * FROM counts WHERE visit = ?"
        rows = np.reshape(self._all(query, visit.number), (-1, 9))
        rates, seconds = rows[:, 7] / rows[:, 8], rows[:, 8]
        return Readings(points=rows[:, 1:4], axes=rows[:, 4:7], values=rates, durations=seconds)

    def cloud(self, visit: Visit) -> DepthCloud:
        with self._file_errors():
            ((stored,),) = self._all("SELECT cloud FROM visits WHERE number = ?", visit.number)
            return DepthCloud(stored or b"")

    def _check(self, create: bool) -> None:
        place = Place(str(self.path))
        tables = self._all("SELECT name FROM sqlite_master")  # This undoes a half-made change.
        if not tables and not self.path.stat().st_size:
            if not create:  # An inspection ended before it had stored anything.
                self._db.close()
                self._db = sqlite3.connect(":memory:")
            with self._file_errors():
                self._db.executescript(_SCHEMA)
        if self._all("PRAGMA application_id") != [(_APPLICATION,)]:
            raise InputError(place, "this database is not an inventory")
        if (version := self._all("PRAGMA user_version")[0][0]) == 1:
            with self._file_errors():
                if not create:  # A file that is only read stays as it is.
                    with contextlib.closing(self._db) as stored:
                        self._db = sqlite3.connect(":memory:")
                        stored.backup(self._db)
                self._db.executescript(_FROM_VERSION_1)
        elif version != VERSION:
            cause = f"this is version {version}, and this gazebo_radiation reads up to {VERSION}"
            raise InputError(place, cause)

    def _all(self, query: str, *values: int) -> list[Any]:
        with self._file_errors():
            return self._db.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _file_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, zlib.error, ValueError, TypeError, EOFError) as error:
            raise InputError(Place(str(self.path)), f"cannot use the inventory: {error}") from None
