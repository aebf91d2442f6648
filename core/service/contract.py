"""`agent.json`: what the plugin registers in the Harness.

It is a file so that the policy and the tools hold steady while the app restarts, which keeps the provider's
prompt cache. Every token here is paid for on every request.
"""

import msgspec

from ..base.home import Home
from ..base.language import Words
from ..install.rivals import SHARED_NAMES
from ..providers.deepseek import ORIGIN
from ..settings import Settings
from .abilities import NEEDS
from .pages import stopped_view

# Where the routes go whose address the Harness does not report.
DEFAULT_ORIGINS = {"deepseek-official": ORIGIN, "opencode-go": "https://opencode.ai"}
# A paused turn ends once the app has been gone for this long.
PATIENCE_SECONDS = 60


def contract(home: Home, settings: Settings, words: Words, salt: str, capped_routes: list[str]) -> bytes:
    actions = {"type": "string", "enum": ["status", "resume_now", "forget"]}
    resume = {"action": actions, "sessionId": {"type": "string"}}
    return msgspec.json.encode(
        {
            "salt": salt,
            "origins": DEFAULT_ORIGINS,
            "rivals": SHARED_NAMES,
            "policy": None if settings.balance.snapshots == "off" else words("agent.policy"),
            "offline": words("agent.offline"),
            "capped_routes": capped_routes,
            "patience_ms": PATIENCE_SECONDS * 1000,
            "needs": [name for names in NEEDS.values() for name in names],
            "awaited": words("agent.awaited"),
            "gone": words("agent.gone_with_cap", path=home.contract) if capped_routes else words("agent.gone"),
            "unsupported": words("agent.unsupported"),
            "stopped_page": stopped_view(words),
            "tools": [
                {
                    "name": "check_balance",
                    "description": words("agent.check_balance"),
                    "parameters": {"type": "object", "properties": {}},
                },
                {
                    "name": "quota_autoresume",
                    "description": words("agent.quota_autoresume"),
                    "parameters": {"type": "object", "properties": resume, "required": ["action"]},
                },
            ],
            "commands": [
                {"name": "balance", "description": words("agent.balance_command")},
                {"name": "quota-resume", "description": words("agent.resume_command"), "input": {"hint": "[now]"}},
            ],
        }
    )
