"""What each feature needs of the Harness, and which features a Harness therefore lacks."""

from collections.abc import Iterable

from ..base.errors import GaugeError
from ..base.language import Words
from ..tasks.facts import Place
from .harnesses import Harness

# Each feature has a name under `[feature]` in the translations. The plugin reports what is missing.
NEEDS = {
    "pausing": ("agents.get", "agents.list", "sessions.flush"),
    "waking": ("sessionController.resolveAgent", "sessionQuery.observeSession"),
    "archives": ("workspaceRegistry.archivedSessionIds",),
    "goals": ("goals.get", "goals.disarm", "goals.resume"),
    "titles": ("sessionTitle.get", "sessionProjections.snapshot"),
    "moving": ("llm.listModels", "llm.resolveModelInfo", "llm.resolveCallConfig", "tokenMeter.measure"),
    "policy": ("systemPrompt.section",),
    "tools": ("tools.register",),
    "commands": ("commands.register",),
}
# A Harness that has no goals, titles or archive at all loses nothing by it.
OPTIONAL_SERVICES = ("goals", "sessionTitle", "workspaceRegistry", "commands")


def lacking(harness: Harness) -> dict[str, list[str]]:
    """The missing services and methods, by the feature that goes with them."""
    is_script = Place(harness.hello.profile).is_script
    found: dict[str, list[str]] = {}
    for name in harness.missing:
        features = (feature for feature, needs in NEEDS.items() if any(_covers(name, need) for need in needs))
        feature = next(features, "readings")
        if name not in OPTIONAL_SERVICES and not (is_script and feature == "waking"):
            found.setdefault(feature, []).append(name)
    return found


def lack_problems(harnesses: Iterable[Harness], words: Words) -> list[GaugeError]:
    return [
        GaugeError("harness_lacks", feature=words(f"feature.{feature}"), names=", ".join(names))
        for harness in harnesses
        for feature, names in lacking(harness).items()
    ]


def _covers(missing: str, need: str) -> bool:
    return missing in (need, need.partition(".")[0])
