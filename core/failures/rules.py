"""What error wording means. The first rule that matches decides, so the order is part of the table.

Rules see lower-case text with URLs removed and `snake_case` and `camelCase` split into words. A phrase is a
regular expression in which ` ~ ` stands for a short gap within one sentence, and a name in capitals for one of
the word lists. Each rule has a sentence under `[rule]` in the translations. The HTTP status and the Harness's
code mislead too often to come first; they decide only when no wording does.
"""

import re
from functools import cached_property

from .failure import Kind

WORD_LISTS = {
    "MONEY": r"\b(?:balance|credits?|funds?|wallet)\b|余额|积分|点数|资源包|计费资源|算力|代金券",
    "GONE": r"exhausted|depleted|used up|insufficient|not enough|不足|不够|耗尽|用尽|用完",
    "REACHED": r"reach|exceed|\bhit\b|exhausted|depleted|used (?:up|all)|已达|达到|超[过出限]|已满|不足|耗尽|用[尽完]",
    "LIMIT": r"limit|quota|allowance|allocation|budget|\bcap\b|usage|额度|配额|限额|上限|用量|次数|限制",
    "PLAN": r"\bplan\b|subscription|\btrial\b|membership|套餐|订阅|会员|试用",
    "KEY": r"api[ -]?key|\bkey\b|(?:access|auth\w*|bearer) token|credentials?|令牌|密钥|秘钥",
    "PERIOD": (
        r"\b(?:hourly|daily|weekly|monthly|today's|for today|week|month|[rt]p[dh])\b|billing (?:cycle|period)"
        r"|(?:per|this|the)[ -](?:hour|day)\b"
        r"|\b(?:\d+|five|seven)[ -]?(?:h|hours?|days?)\b(?=[ -](?:\w+ ){0,2}(?:limit|quota|window|usage|cap))"
        r"|[今当本单每][日天]|[本每当][周月]|月度|[日周月](?=[额限配用调])|小时(?!.{0,8}后)"
    ),
    "USAGE": r"usage|spend|spending|session|message|subscription|plan|free[ -]tier",
}


class Rule:
    def __init__(self, name: str, kind: Kind, *phrases: str) -> None:
        self.name, self.kind, self._phrases = name, kind, phrases

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        pattern = "|".join(self._phrases).replace(" ~ ", r"(?:(?![.;!?] |。).){0,48}?")
        return re.compile(re.sub("[A-Z]{3,}", lambda word: f"(?:{WORD_LISTS[word[0]]})", pattern))


RULES = (
    Rule(
        "local",
        "other",
        r"\b(?:edquot|enospc|emfile|enomem)\b",
        r"(?:disk|storage|inode) quota|no space left|out of memory",
        r"磁盘|存储空间",
    ),
    Rule(
        "request_size",
        "other",
        r"context ~ (?:length|window|limit|size)",
        r"max(?:imum)? (?:seq|sequence|model|prompt|input) len",
        r"(?:request|prompt|input|payload|message|entity|body|image|file)s? (?:\w+ ){0,2}too (?:large|long|big)",
        r"model(?:'s)? (?:max\w* )?token limit",
        r"input (?:token count|length) ~ (?:exceed|too|must|should)|range of (?:input|max)",
        r"max(?:imum)?[ -](?:output |completion |new )?tokens\W* ~ (?:must|invalid|too large|greater|exceed|range)",
        r"exceeds? (?:the )?max\w* (?:number of )?(?:\w+ )?tokens(?! per)",
        r"上下文|(?:输入|提示词?|prompt|文本|内容|请求体) ~ (?:过长|超长|太长|过大|长度)",
    ),
    # No provider's API answers with a web page. It is a gateway's or a portal's, whatever its words are.
    # On DeepSeek's route the Harness drops the page, and only says that the reply had no message.
    Rule(
        "page", "outage", r"<!doctype html|<html\b|<head>|network authentication required", r"request failed \(403\)$"
    ),
    Rule(
        "no_allowance",
        "other",
        r"\blimit\W{1,3}0\b(?!\.?\d)",
        r'"quota (?:limit )?value": ?"0"',
    ),
    Rule(
        "in_flight",
        "rate",
        r"concurren|in[ -]flight|(?:simultaneous|parallel) (?:requests|connections)",
        r"并发",
    ),
    Rule(
        "credits_refill",
        "quota",
        r"PERIOD (?:\w+ ){0,2}MONEY ~ (?:GONE|REACHED)",
        r"MONEY ~ (?:will|to) (?:be )?(?:reset|refresh|refill|renew)",
    ),
    Rule(
        "no_money",
        "balance",
        r"(?:GONE|used all|\bno (?:more|remaining|available)|out of|negative) (?:\w+ ){0,3}MONEY",
        r"MONEY ~ (?:GONE|too low|is (?:zero|empty|negative)|run out|为 ?[0零负])",
        r"(?:requires?|need) more credits|can only afford|(?:have|has) (?:no|any) credits",
        r"payment required|overdue|arrear|past due|unpaid|good standing|outstanding (?:balance|invoice)",
        r"billing hard limit",
        # Relays call their prepaid money "quota".
        r"(?:user|token|account) quota (?:is )?(?:not enough|exhausted)|insufficient user quota|pre[ -]?consume",
        r"欠费|预扣费|无可用资源包|(?:用户|令牌|账户|账号)(?:剩余)?额度 ~ GONE",
    ),
    Rule(
        "plan_ended",
        "other",
        r"PLAN ~ (?:expired|has ended|lapsed|cancell?ed|inactive|到期|过期|失效|未开[放通]|不支持|不包含)",
        r"(?:no (?:active|valid)|expired|requires? an?|not (?:included|available|supported) \w+) ~ PLAN",
        r"PLAN does(?: not|n't) (?:include|support|cover|have)",
        r"not (?:been )?(?:purchased|activated|subscribed)|no available channel|model ~ (?:not found|not exist)",
        r"未开通|未购买|无可用渠道|无权|模型不存在",
    ),
    Rule(
        "account_blocked",
        "other",
        r"fair[ -]us(?:e|age) policy|violat(?:e|es|ed|ing|ion of)\b|deactivated|\bbanned\b|terminated due",
        r"(?:account|organization|workspace|service|project) ~ (?:suspended|disabled|paused|locked|blocked)",
        r"公平使用|违规|违反|封禁|(?:账户|账号|用户) ~ (?:禁用|冻结|锁定|停用|异常)",
    ),
    Rule(
        "bad_key",
        "other",
        r"(?:invalid|incorrect|missing|expired|revoked|wrong|\bno) (?:[\w-]+ )?KEY",
        r"KEY (?:\w+ )?(?:is |has |was )?(?:been )?(?:invalid|not valid|expired|revoked|disabled)",
        r"authentication fail",
        r"KEY ~ (?:无效|过期|不可用|错误|不正确)|无效的? ?KEY|认证失败|鉴权失败|身份验证",
    ),
    Rule(
        "content",
        "other",
        r"inappropriate|content (?:filter|policy|management|moderation|exists risk)|high risk|safety system",
        r"敏感|不安全|内容审核",
    ),
    # Anthropic words a spent subscription window as a rate limit of the whole account.
    Rule("plan_window", "quota", r"exceed your account's rate limit"),
    Rule(
        "long_window",
        "quota",
        r"PERIOD ~ (?:LIMIT|GONE)",
        r"(?:LIMIT|REACHED|too many|tokens|requests|credits) ~ PERIOD",
        r"(?:try again|come back|retry) tomorrow",
        r"(?:明[天日]|下[周月]|下个月) ~ (?:再|重试|恢复)",
    ),
    Rule(
        "short_window",
        "rate",
        r"\b(?:[rtq]p[ms]|[io]tpm)\b|tokens/min",
        r"(?:per|every|each)[ -](?:\d+ )?(?:min|minute|sec|second)s?\b",
        r"每秒|每分钟|分钟内|分钟级",
    ),
    Rule(
        "billing",
        "balance",
        r"insufficient quota\W+(?:param|code|$)",
        r"check your (?:account )?balance",
    ),
    Rule(
        "plan_used_up",
        "quota",
        r"USAGE (?!allocated)(?:\w+ )?(?:limit|quota|cap)s? ~ REACHED",
        r"REACHED ~ USAGE (?:limit|quota|cap)",
        r"(?:hit|reached) your limit|out of (?:extra )?usage",
        r"(?:quota|allowance) ~ (?:reset|refresh|renew)",
        r"(?:套餐|订阅|使用) ~ LIMIT ~ REACHED|REACHED ~ (?:使用|用量|套餐) ?LIMIT|LIMIT ~ (?:重置|刷新)",
    ),
    Rule(
        "busy",
        "rate",
        r"(?:rate|speed)[ -]?limit|too many requests|throttl|too (?:fast|quickly|frequent)|slow down|frequency limit",
        r"overload|\bbusy\b|capacity|high (?:demand|load|traffic)|heavy (?:load|traffic)|saturated",
        r"resource (?:has been )?exhausted|cooling down",
        r"频率|频繁|限流|流量|速率|过快|繁忙|过载|负载|拥挤|饱和|[问求]量过大|请求过多",
    ),
    Rule(
        "top_up",
        "balance",
        r"top[ -]?up|recharge|(?:add|buy|purchase) (?:\w+ )?MONEY",
        r"billing details|insufficient quota|add a payment",
        r"充值",
    ),
    # A quota with no period that is to be tried "later" is a throttle.
    Rule(
        "token_throttle",
        "rate",
        r"(?:quota|额度|配额|限额).{0,40}(?:again later|retry later|稍[后候])",
    ),
    Rule(
        "quota",
        "quota",
        r"(?:quota|budget|额度|配额|限额) ~ REACHED",
        r"REACHED ~ (?:quota|budget|额度|配额|限额)",
    ),
    Rule(
        "transient",
        "outage",
        r"\b(?:econn\w+|enotfound|etimedout|eai again|enetunreach|ehostunreach)\b|fetch failed|socket hang up",
        r"timed? ?out|(?:connection|network|transport|stream) ~ (?:error|fail|reset|closed|refused|ended)",
        r"(?:temporarily|service) unavailable|no healthy upstream",
        r"bad gateway|internal server error|other side closed|premature close|getaddrinfo|^terminated$",
        r"网络|超时|服务(?:暂时)?不可用|(?:服务器?|系统)内部(?:错误|异常)",
    ),
)

# Two providers use OpenAI's sentence for no money to mean a throttle. Only their help links tell them apart,
# so this sees the text with its URLs, and is asked when the table above says `billing`, `top_up` or `quota`.
THROTTLE_LINK = re.compile(r"#token-limit|docs/rate-limits|/rate-limit\b")

# A page with one of these says that the route's address or key is wrong, which no waiting mends.
WRONG_ADDRESS = (400, 401, 404, 405)

BY_STATUS: dict[int, tuple[Kind, str]] = {
    402: ("balance", "status"),
    429: ("rate", "status"),
    **dict.fromkeys((408, *range(500, 600)), ("outage", "transient")),
    **dict.fromkeys((400, 401, 403, 404, 405, 413, 422), ("other", "status")),
}

_TRANSIENT_CODES = (
    "TRANSPORT", "TIMEOUT", "SERVER", "STREAM_CLOSED", "EMPTY_RESPONSE", "MALFORMED_RESPONSE",
    "LLM_STREAM_IDLE_TIMEOUT",
)  # fmt: skip
BY_CODE: dict[str, tuple[Kind, str]] = {
    "ACCOUNT_QUOTA": ("balance", "code"),
    "QUOTA": ("quota", "code"),
    "RATE_LIMIT": ("rate", "code"),
    **dict.fromkeys(_TRANSIENT_CODES, ("outage", "transient")),
}
