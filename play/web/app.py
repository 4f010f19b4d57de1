"""The routes. A request can name only the agents given at the start, and rules only by their options."""

import contextlib
import dataclasses
import threading
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from ...agents.base import Agent, AgentError, training_caveat
from ...agents.neural.checkpoint import STRONGEST
from ...common.errors import InputError, brief
from ...common.files import decoded
from ...common.progress import say
from ...common.workers import WorkerError
from ...envs.game.match import Match
from ...envs.game.rules import Rules, load_rules
from ...eval.records import GameRecord, record_match
from . import scenes
from .analysis import Helper, Reviews, advice_on
from .guard import MOST_BYTES, Guard, refusal
from .history import HUMAN, OPENED, PLAYED, WATCHED, History, MissingError, Notes, results_by_opponent
from .sittings import Sitting, StaleError, seat_names

_FRAMES_AT_ONCE, _MOST_POINTS = 100, 2000
_WARM_UP = {"hand": "AS 10S 5H", "top": "9D", "turns": 1}

Count = Annotated[int, Field(ge=0, le=10**9)]
Cards = Annotated[list[int], Field(max_length=54)]


class Lineup(BaseModel):
    agents: list[str] = Field(min_length=1, max_length=9)
    rules: dict[str, Any] = {}
    rides_the_bus: bool = False


class Move(BaseModel):
    at: Count
    action: Count


class BusGuess(BaseModel):
    at: Count
    guess: str


class Question(BaseModel):
    hand: Cards
    top: int | None = None
    players: int = 2
    rules: dict[str, Any] = {}
    lives: list[int] = []
    points: list[float] = []
    turns: int | None = None
    knocked: int | None = None
    taken: dict[int, Cards] = {}
    discarded: dict[int, Cards] = {}
    took: int | None = None
    low: bool = False


class House:
    """All that the routes share."""

    def __init__(self, agents: Mapping[str, Agent], folder: Path) -> None:
        self.agents, self.history = agents, History(folder)
        self.reviews, self.coach = Reviews(self.history), Helper()
        self.compiling: set[str] = {"the game", "the coach"}
        self._sittings: dict[str, Sitting] = {}

    def sitting(self, name: str) -> Sitting:
        self.history.file(name)
        return self._sittings.setdefault(name, Sitting(name, self.history, self.agents))

    def agent(self, name: str) -> Agent:
        if name not in self.agents:
            raise InputError(f"unknown agent {brief(name)}; other agents are named when the server is started")
        return self.agents[name]

    def warm_up(self) -> None:
        self.coach.submit(advice_on, _WARM_UP).add_done_callback(lambda _: self.compiling.discard("the coach"))
        try:
            for name in ("level:1", STRONGEST, "champion", "expert", "guide"):
                record_match([self.agents[name]] * 2, seed=0).to_json()
        finally:
            self.compiling.discard("the game")


def _house(request: Request) -> House:
    return request.app.state.house


Home = Annotated[House, Depends(_house)]
api = APIRouter(prefix="/api")


def _rules(options: dict[str, Any]) -> Rules:
    if ((rules := load_rules(options)).target_points or 0) > _MOST_POINTS:
        raise InputError(f"target_points: in the browser the limit is {_MOST_POINTS:,}")
    return rules


@api.get("/status")
async def status(request: Request) -> Any:
    return {"compiling": sorted(_house(request).compiling)}


@api.get("/setup")
def setup(house: Home) -> Any:
    return {"agents": list(house.agents), "deck": scenes.deck(), "most_bytes": MOST_BYTES} | scenes.rules_form()


@api.post("/matches")
def begin(house: Home, lineup: Lineup) -> Any:
    match = Match(len(lineup.agents) + 1, _rules(lineup.rules))
    for name in lineup.agents:
        house.agent(name).check_table(match.players)
    notes = Notes(PLAYED, opponents=lineup.agents, rides_the_bus=lineup.rides_the_bus)
    return {"id": house.history.add(GameRecord.from_match(match, seat_names(lineup.agents)), notes)}


def _with_caveats(house: House, state: dict[str, Any]) -> dict[str, Any]:
    game = len(state["opponents"]) + 1, load_rules(state["rules"])
    caveats = (
        training_caveat(house.agents[name], *game) for name in dict.fromkeys(state["opponents"]) if name in house.agents
    )
    return state | {"caveats": list(filter(None, caveats))}


@api.get("/matches/{name}")
def look(house: Home, name: str) -> Any:
    return _with_caveats(house, house.sitting(name).look())


@api.post("/matches/{name}/moves")
def play(house: Home, name: str, move: Move) -> Any:
    return _with_caveats(house, house.sitting(name).play(move.at, move.action))


@api.post("/matches/{name}/guesses")
def guess(house: Home, name: str, said: BusGuess) -> Any:
    return _with_caveats(house, house.sitting(name).guess(said.at, said.guess))


@api.get("/matches/{name}/hint")
def hint(house: Home, name: str, at: Annotated[int, Query(ge=0)]) -> Any:
    return house.coach.submit(advice_on, house.sitting(name).decision(at)).result()


@api.get("/matches/{name}/review")
def review(house: Home, name: str, seat: Annotated[int, Query(ge=0, le=8)] = HUMAN) -> Any:
    return house.reviews.of(name, seat)


@api.get("/matches/{name}/frames")
def frames(
    house: Home, name: str, start: Annotated[int, Query(ge=0)] = 0, seat: int | None = None, agent: str = ""
) -> Any:
    """Without `agent`, each move is judged by the agent that made it, if that is at hand."""
    record = house.history.open_record(name)
    judges = [house.agent(agent or (own if own in house.agents else STRONGEST)) for own in record.names]
    found, total = scenes.film(record, seat, judges, range(start, start + _FRAMES_AT_ONCE))
    return {"frames": found, "total": total, "names": record.names}


@api.get("/matches/{name}/record")
def download(house: Home, name: str) -> Response:
    attachment = {"Content-Disposition": f'attachment; filename="{name.encode("ascii", "ignore").decode()}.json"'}
    return Response(house.history.open_record(name).to_json(), headers=attachment, media_type="application/json")


@api.delete("/matches/{name}")
def delete(house: Home, name: str) -> Any:
    with house.sitting(name).lock:
        house.history.delete(name)
    return {}


@api.post("/watch")
def watch(house: Home, lineup: Lineup) -> Any:
    record = record_match([house.agent(name) for name in lineup.agents], _rules(lineup.rules))
    return {"id": house.history.add(dataclasses.replace(record, names=tuple(lineup.agents)), Notes(WATCHED))}


@api.post("/records")
async def upload(house: Home, request: Request) -> Any:
    def keep(raw: bytes) -> str:
        return house.history.add(GameRecord.from_json(decoded(raw, "the file"), "the file"), Notes(OPENED))

    return {"id": await run_in_threadpool(keep, await request.body())}


@api.post("/advice")
def ask(house: Home, question: Question) -> Any:
    if not question.hand:
        raise InputError("choose the cards of your hand first")
    told = {
        key: {seat: cards for seat, cards in getattr(question, key).items() if cards} for key in ("taken", "discarded")
    }
    return house.coach.submit(advice_on, question.model_dump() | told | {"rules": _rules(question.rules)}).result()


@api.get("/history")
def history(house: Home) -> Any:
    entries = house.history.entries()
    unreviewed = [
        each["id"] for each in entries if each["kind"] == PLAYED and each["winner"] is not None and "luck" not in each
    ]
    for name in unreviewed[:1]:  # one at a time, so that a review that is asked for need not wait long
        house.reviews.of(name, HUMAN)
    return {
        "matches": entries,
        "results": results_by_opponent(entries),
        "unreviewed": len(unreviewed),
        "folder": str(house.history.records),
    }


def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return refusal(400, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()[:3]))
    if isinstance(error, AgentError):  # its full message shows the agent's cards
        say(str(error))
        return refusal(500, f"the agent {error.agent} failed; the server's terminal says why")
    statuses = {MissingError: 404, StaleError: 409, InputError: 400, Exception: 500}
    return refusal(next(status for kind, status in statuses.items() if isinstance(error, kind)), str(error))


def create_app(agents: Mapping[str, Agent], folder: Path, guard: Guard) -> FastAPI:
    house = House(agents, folder)

    @contextlib.asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=house.warm_up, daemon=True).start()
        with contextlib.closing(house.coach), contextlib.closing(house.reviews.helper):
            yield

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.house = house
    app.middleware("http")(guard.__call__)
    for kind in (RequestValidationError, InputError, WorkerError, OSError):
        app.add_exception_handler(kind, _explain)
    app.include_router(api)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
