"""A model of the Harness's sessions, and of what the plugin reports about them."""

from dataclasses import dataclass, field

from dsh_gauge.core.tasks.facts import Call, Memo, Place, Report, Subagent
from tests.support.tasks import prompt


@dataclass(eq=False)
class Agent:
    """A root session or a subagent. Its call is `ready` to be asked about, `paused` at the gate, or `out`."""

    name: str
    root: str
    route: str
    state: str = "idle"
    turn: int = 0
    step: int = 0
    prompted: bool = False
    replied: bool = False
    is_answering: bool = False
    memo: Memo = field(default_factory=Memo)

    @property
    def is_root(self):
        return self.name == self.root

    def begin_turn(self, prompted=False):
        self.turn, self.step, self.replied = self.turn + 1, 0, False
        self.begin_step(prompted)

    def begin_step(self, prompted=False):
        self.state, self.step, self.prompted = "ready", self.step + 1, prompted

    def call(self, **fields):
        position = {"turn": self.turn, "step": self.step, "prompted": self.prompted, "memo": self.memo}
        return Call(self.name, self.root, self.route, again=self.state == "paused", **position, **fields)


class Session:
    """A root session with its subagents and its queue. Only its log outlives a Harness."""

    def __init__(self, name, route):
        self.name, self.root = name, Agent(name, name, route)
        # The prompts that the model has been given.
        self.log = []
        self.reopen(0)

    def reopen(self, boot):
        self.root = Agent(self.name, self.name, self.root.route, turn=self.root.turn)
        self.boot, self.subagents, self.queue = str(boot), [], []
        self.order = self.typed = self.woken = 0
        self.is_parked = self.parks_itself = self.is_restored = False

    @property
    def agents(self):
        return [agent for agent in (self.root, *self.subagents) if agent.state != "idle"]

    @property
    def is_paused(self):
        return any(agent.state == "paused" for agent in self.agents)

    @property
    def hands_off(self):
        return self.root.memo.hands_off and self.root.memo.turn == self.root.turn

    def report(self, now, **fields):
        self.order += 1
        facts = {
            "opening": f"{self.name} {self.boot}",
            "order": self.order,
            "turn": self.root.turn,
            "in_turn": self.root.state != "idle",
            "busy": bool(self.agents),
            "typed": self.typed,
            "woken": self.woken,
            "memo": Memo(hands_off=self.hands_off),
            "pending": tuple(map(prompt, self.queue)),
            "restored": self.is_restored,
            "subagents": tuple(Subagent(agent.name) for agent in self.subagents),
        }
        return Report(self.name, now, Place("web", route=self.root.route, boot=self.boot), **(facts | fields))
