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
from ...common.errors import InputError, WorkerError, brief
from ...common.files import decoded
from ...common.progress import say
from ...envs.game.match import Match
from ...envs.game.rules import Rules, load_rules
from ...eval.records import GameRecord, record_match
from ..replays import replay_frames
from . import scenes
from .analysis import AnalysisProcess, Reviews, advice_on
from .guard import MOST_BYTES, Guard, refusal
from .history import HUMAN, OPENED, PLAYED, WATCHED, History, MissingError, Notes, results_by_opponent
from .sessions import Session, StaleError, seat_names

_FRAMES_AT_ONCE, _MOST_POINTS = 100, 2000
_WARM_UP = {"hand": "AS 10S 5H", "top": "9D", "turns": 1}

Count = Annotated[int, Field(ge=0, le=10**9)]
Cards = Annotated[list[int], Field(max_length=54)]


class MatchRequest(BaseModel):
    """The agents and the rules of a new match."""

    agents: list[str] = Field(min_length=1, max_length=9)
    rules: dict[str, Any] = {}
    rides_the_bus: bool = False


class DeckRequest(BaseModel):
    """The rules whose deck is asked for."""

    rules: dict[str, Any] = {}


class Move(BaseModel):
    """A move. `at` is the number of moves that the page knows of."""

    at: Count
    action: Count


class BusGuess(BaseModel):
    """A guess in Ride the Bus."""

    at: Count
    guess: str


class Question(BaseModel):
    """A position to advise on. The fields are the arguments of `advise`."""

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
    phase: str | None = None


class AppState:
    """All that the routes share."""

    def __init__(self, agents: Mapping[str, Agent], folder: Path) -> None:
        self.agents, self.history = agents, History(folder)
        self.reviews, self.coach = Reviews(self.history), AnalysisProcess()
        self.compiling: set[str] = {"the game", "the coach"}
        self._sessions: dict[str, Session] = {}

    def session(self, name: str) -> Session:
        """Return the session of a match in the history."""
        self.history.file(name)
        return self._sessions.setdefault(name, Session(name, self.history, self.agents))

    def agent(self, name: str) -> Agent:
        """Return one of the agents given at the start, or raise `InputError`."""
        if name not in self.agents:
            raise InputError(f"unknown agent {brief(name)}; other agents are named when the server is started")
        return self.agents[name]

    def warm_up(self) -> None:
        """Compile the game and the coach ahead of their first use."""
        self.coach.submit(advice_on, _WARM_UP).add_done_callback(lambda _: self.compiling.discard("the coach"))
        try:
            for name in ("level:1", STRONGEST, "champion", "expert", "guide"):
                record_match([self.agents[name]] * 2, seed=0).to_json()
        finally:
            self.compiling.discard("the game")


def _app_state(request: Request) -> AppState:
    return request.app.state.app_state


State = Annotated[AppState, Depends(_app_state)]
api = APIRouter(prefix="/api")


def _rules(options: dict[str, Any]) -> Rules:
    if ((rules := load_rules(options)).target_points or 0) > _MOST_POINTS:
        raise InputError(f"target_points: in the browser the limit is {_MOST_POINTS:,}")
    return rules


@api.get("/status")
async def status(request: Request) -> Any:
    """List what is still being compiled."""
    return {"compiling": sorted(_app_state(request).compiling)}


@api.get("/setup")
def setup(app_state: State) -> Any:
    """Give the agents, the deck and the rule options."""
    return {"agents": list(app_state.agents), "deck": scenes.deck(), "most_bytes": MOST_BYTES} | scenes.rules_form()


@api.post("/matches")
def begin(app_state: State, request: MatchRequest) -> Any:
    """Start a match against agents, and give its id."""
    match = Match(len(request.agents) + 1, _rules(request.rules))
    for name in request.agents:
        app_state.agent(name).check_table(match.players)
        app_state.agent(name).check_rules(match.rules)
    notes = Notes(PLAYED, opponents=request.agents, rides_the_bus=request.rides_the_bus)
    return {"id": app_state.history.add(GameRecord.from_match(match, seat_names(request.agents)), notes)}


def _with_caveats(app_state: AppState, state: dict[str, Any]) -> dict[str, Any]:
    game = len(state["opponents"]) + 1, load_rules(state["rules"])
    caveats = (
        training_caveat(app_state.agents[name], *game)
        for name in dict.fromkeys(state["opponents"])
        if name in app_state.agents
    )
    return state | {"caveats": list(filter(None, caveats))}


@api.get("/matches/{name}")
def look(app_state: State, name: str) -> Any:
    """Give a match as it stands, after any opponents' moves that are due."""
    return _with_caveats(app_state, app_state.session(name).look())


@api.post("/matches/{name}/moves")
def play(app_state: State, name: str, move: Move) -> Any:
    """Play the person's move and the opponents' replies."""
    return _with_caveats(app_state, app_state.session(name).play(move.at, move.action))


@api.post("/matches/{name}/guesses")
def guess(app_state: State, name: str, said: BusGuess) -> Any:
    """Make the person's guess on the bus."""
    return _with_caveats(app_state, app_state.session(name).guess(said.at, said.guess))


@api.get("/matches/{name}/hint")
def hint(app_state: State, name: str, at: Annotated[int, Query(ge=0)]) -> Any:
    """Give advice on the person's move with the number `at`."""
    return app_state.coach.submit(advice_on, app_state.session(name).decision(at)).result()


@api.get("/matches/{name}/review")
def review(app_state: State, name: str, seat: Annotated[int, Query(ge=0, le=8)] = HUMAN) -> Any:
    """Give a seat's review of a finished match, or its progress."""
    return app_state.reviews.of(name, seat)


@api.get("/matches/{name}/frames")
def frames(
    app_state: State, name: str, start: Annotated[int, Query(ge=0)] = 0, seat: int | None = None, agent: str = ""
) -> Any:
    """Give a page of a replay. Without `agent`, each move is judged by the agent that made it, if that is at hand."""
    record = app_state.history.open_record(name)
    judges = [app_state.agent(agent or (own if own in app_state.agents else STRONGEST)) for own in record.names]
    series = list(replay_frames(record, seat, judges, range(start, start + _FRAMES_AT_ONCE), "{} ({})"))
    page = [scenes.frame_dict(frame, judges) for frame in series if frame]
    return {"frames": page, "total": len(series), "names": record.names}


@api.get("/matches/{name}/record")
def download(app_state: State, name: str) -> Response:
    """Give a finished match's record as a file."""
    attachment = {"Content-Disposition": f'attachment; filename="{name.encode("ascii", "ignore").decode()}.json"'}
    return Response(app_state.history.open_record(name).to_json(), headers=attachment, media_type="application/json")


@api.delete("/matches/{name}")
def delete(app_state: State, name: str) -> Any:
    """Delete a match with its notes and reviews."""
    with app_state.session(name).lock:
        app_state.history.delete(name)
    return {}


@api.post("/watch")
def watch(app_state: State, request: MatchRequest) -> Any:
    """Play a match between agents, and give its id."""
    record = record_match([app_state.agent(name) for name in request.agents], _rules(request.rules))
    return {"id": app_state.history.add(dataclasses.replace(record, names=tuple(request.agents)), Notes(WATCHED))}


@api.post("/records")
async def upload(app_state: State, request: Request) -> Any:
    """Add a game record to the history, and give its id."""

    def keep(raw: bytes) -> str:
        return app_state.history.add(GameRecord.from_json(decoded(raw, "the file"), "the file"), Notes(OPENED))

    return {"id": await run_in_threadpool(keep, await request.body())}


@api.post("/deck")
def deck_of(request: DeckRequest) -> Any:
    """List the ids of the cards that these rules are played with."""
    return _rules(request.rules).deck


@api.post("/advice")
def ask(app_state: State, question: Question) -> Any:
    """Give advice on a position that was told."""
    if not question.hand and question.phase != "call":
        raise InputError("choose the cards of your hand first")
    told = {
        key: {seat: cards for seat, cards in getattr(question, key).items() if cards} for key in ("taken", "discarded")
    }
    return app_state.coach.submit(advice_on, question.model_dump() | told | {"rules": _rules(question.rules)}).result()


@api.get("/history")
def history(app_state: State) -> Any:
    """List the matches, and the person's results by opponent."""
    entries = app_state.history.entries()
    unreviewed = [
        each["id"] for each in entries if each["kind"] == PLAYED and each["winner"] is not None and "luck" not in each
    ]
    for name in unreviewed[:1]:  # one at a time, so that a review that is asked for need not wait long
        app_state.reviews.of(name, HUMAN)
    return {
        "matches": entries,
        "results": results_by_opponent(entries),
        "unreviewed": len(unreviewed),
        "folder": str(app_state.history.records),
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
    """Build the server for these agents, with its matches in `folder`."""
    app_state = AppState(agents, folder)

    @contextlib.asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=app_state.warm_up, daemon=True).start()
        with contextlib.closing(app_state.coach), contextlib.closing(app_state.reviews.process):
            yield

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.app_state = app_state
    app.middleware("http")(guard.__call__)
    for kind in (RequestValidationError, InputError, WorkerError, OSError):
        app.add_exception_handler(kind, _explain)
    app.include_router(api)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
