"""How settings, measures and numbers are put into words, in sentences, tables and figures."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from adoption_sim.scenario import NO_POLICY, Scenario
from adoption_sim.scenario.keys import declaration
from adoption_sim.settings.actions import KINDS, Action, Uplift
from adoption_sim.settings.calendar import Calendar
from adoption_sim.settings.fields import Setting, declared
from adoption_sim.settings.section import SECTIONS

DEFAULTS = Scenario()
# For keys that are not declared, or whose declared label needs its table beside it.
LABELS = {
    "treatment.outcome": "kind of outcome",
    "decision.reversible": "physicians can stop",
    "network.kind": "network",
    "economics.start": "date of the decision",
}
SCALES = {9: "billion", 6: "million"}
EFFECT_KEYS = ("treatment.effect", "treatment.effect.mean")
SHARES = {
    "adopted": "Ever convinced",
    "using": "Using the treatment",
    "tried": "Ever tried it",
    "adopted_start": "Convinced at the start",
    "adopted_end": "Ever convinced, by the end",
    "using_end": "Using it at the end",
    "tried_end": "Ever tried it, by the end",
    "never_tried": "Never tried or saw it",
    "too_little_evidence": "Too little evidence",
    "evidence_against": "Evidence against",
}
OTHER_SHARES = {
    "treated_share": ("Given the treatment", "% of patients"),
    "treated_share_end": ("Given the treatment at the end", "% of patients"),
    "t50_reached": ("Reached 50% adoption", "% of replicates"),
    "consensus": ("All use the best option at the end", "% of replicates"),
    "p_best": ("Best policy", "% of replicates"),
    "p_worse": ("Worse than no policy", "% of replicates"),
}
TIMES = {
    "t10": "Time to 10% adoption",
    "t50": "Time to 50% adoption",
    "t90": "Time to 90% adoption",
    "use_halved_after": "Time for use to halve",
    "treated_halved_after": "Time for the treated share to halve",
    "restricted_mean_time": "Mean time to adopt, up to the horizon",
}


class Clock(NamedTuple):
    """How time is told: by a calendar's dates, or with none by the periods' numbers."""

    calendar: Calendar | None

    @property
    def unit(self) -> str:
        return self.calendar.step if self.calendar else "period"

    def name(self, period: float) -> str:
        """Period 3, or March 2018."""
        return self.calendar.name(round(period)) if self.calendar else f"period {period:,.0f}"

    def span(self, first: float, last: float, joiner: str) -> str:
        """Periods 3 to 5, or March 2018 to May 2018."""
        if self.calendar:
            return f"{self.name(first)} {joiner} {self.name(last)}"
        return f"periods {first:,.0f} {joiner} {last:,.0f}"

    def on_axis(self, periods: Any) -> np.ndarray:
        return self.calendar.dates(np.ceil(periods)) if self.calendar else np.asarray(periods)


def clock_of(scenario: Scenario) -> Clock:
    """Where cells or members differ in their calendars, only the periods' numbers fit them all."""
    differ = any(key.startswith("calendar") for key in (*scenario.sweep, *scenario.ensemble))
    return Clock(None if differ else scenario.calendar)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def described(key: str) -> Setting:
    """The label and unit of any dotted key. Different keys get different labels."""
    if known := declaration(DEFAULTS, key) or (key in LABELS and Setting("")):
        return replace(known, label=LABELS.get(key, known.label))
    home, _, part = key.rpartition(".")
    action = rf"(?:actions\.)?({'|'.join(map(re.escape, KINDS))}|\d+)(?:\.([a-z_.]+))?"
    if found := re.fullmatch(rf"(?:policies\.(.+)|events)\.{action}", key):
        owner, kind, name = found.groups()
        inner, whose = (
            _of_action(kind, name or ""),
            [owner.removesuffix(".actions")] if owner else [],
        )
        if kind.isdecimal():
            whose.append(f"{'action' if owner else 'event'} {int(kind) + 1}")
    elif found := re.fullmatch(r"(?:population\.groups|rivals|policies)\.(.+?)\.([a-z_.]+)", key):
        inner, whose = _in_any_table(found[2]), [found[1]]
    elif part in ("mean", "sd") and home:
        return described(home).part(part)
    else:
        return Setting(re.sub("[._]", " ", key))
    return replace(inner, label=f"{inner.label} ({', '.join(whose) or 'event'})")


def _of_action(kind: str, name: str) -> Setting:
    known = declared(KINDS.get(kind, Action))
    known = known | {f"uplift.{part}": found for part, found in declared(Uplift).items()}
    inner = known.get(name) or described(name.removeprefix("set."))
    before = "new" if name.startswith("set.") else "" if kind.isdecimal() else kind
    return replace(inner, label=f"{before} {inner.label}".strip() or "all settings")


def _in_any_table(name: str) -> Setting:
    """A group's or a rival's setting is declared under one of the scenario's own tables."""
    keys = (f"{table}.{name}" for table in SECTIONS if table)
    return described(next((key for key in keys if declaration(DEFAULTS, key)), name))


def setting(key: str) -> str:
    return described(key).label


def setting_name(key: str) -> str:
    """For a heading."""
    return capital(setting(key))


def setting_label(key: str, clock: Clock) -> str:
    """For an axis or a legend."""
    name, unit = setting_name(key), described(key).unit.replace("period", clock.unit)
    is_date = clock.calendar and described(key).dated
    return f"{name} ({unit})" if unit and not is_date else name


def measure_label(measure: str, cell: Scenario) -> tuple[str, str]:
    """A measure's name and its unit."""
    binary = cell.treatment.binary
    scale = "chance of success" if binary else "units of outcome"
    known = {
        "effect": ("True effect", scale),
        "belief_mean": ("Mean belief", scale),
        "belief_sd": ("SD of beliefs between physicians", scale),
        "net_benefit": ("Net benefit over no policy", "money"),
        "cost": ("Cost over no policy", "money"),
        "extra_successes": (f"Extra {gains(cell)} over no policy", ""),
        "harms": ("Harms", "expected total"),
        "net_successes": (f"{capital(gains(cell))}, net of harms", "expected total"),
        "extra_harms": ("Extra harms over no policy", ""),
        "extra_net_successes": (f"Extra net {gains(cell)} over no policy", ""),
        "extra_qalys": ("Extra QALYs over no policy", ""),
        "peak_uplift": ("Peak uplift in patients treated", "percentage points"),
        "net_success_rate": (f"{'Success rate' if binary else 'Mean outcome'}, net of harms", ""),
        "success_rate": ("Patients' success rate" if binary else "Patients' mean outcome", ""),
        "successes": (capital(gains(cell)), "expected total"),
        "regret": ("Regret", gains(cell)),
        **OTHER_SHARES,
        **{name: (text, "% of physicians") for name, text in SHARES.items()},
        **{name: (text, "periods") for name, text in TIMES.items()},
    }
    return known.get(measure, (capital(measure.replace("_", " ")), ""))


def is_share(measure: str) -> bool:
    return measure in SHARES or measure in OTHER_SHARES


def treatment(cell: Scenario) -> str:
    """The first one, which needs its name only beside a rival."""
    return quoted(cell.treatment.name) if cell.rivals else "the treatment"


def net_gains(cell: Scenario) -> str:
    """What policies are judged by: with a harm, successes less harms at their weight."""
    return f"net {gains(cell)}" if cell.has_harm else gains(cell)


def gains(cell: Scenario) -> str:
    return "successes" if cell.treatment.binary else "units of outcome"


def value(given: Any) -> str:
    """A setting's value, with every digit that was typed."""
    if isinstance(given, bool | np.bool_):
        return str(bool(given)).lower()
    return given if isinstance(given, str) else f"{given:,.15g}".replace("inf", "∞")


def place(at: Mapping[str, Any]) -> str:
    """Such as: prior strength = 10, heterogeneity = 0.1."""
    return ", ".join(
        _policy(given) if key == "policy" else f"{setting(key)} = {value(given)}"
        for key, given in at.items()
    )


def _policy(name: str) -> str:
    return name if name == NO_POLICY else quoted(name)


def quoted(name: str) -> str:
    return f"“{name}”"


def shortened(text: str, width: int) -> str:
    """The end is kept too, since that is where long names often differ."""
    tail = width // 3
    return text if len(text) <= width else f"{text[: width - tail - 1]}…{text[-tail:]}"


def short_names(names: Iterable[str], width: int) -> dict[str, str]:
    """A label of at most `width` letters for each name. Different names never share one.

    A long name keeps its start, and each word at which it parts from another name.
    """
    split = {name: tuple(name.split()) for name in names}
    sharing = Counter(said[:n] for said in split.values() for n in range(len(said) + 1))

    def label(said: tuple[str, ...], room: int) -> str:
        forks = {n for n in range(len(said)) if sharing[said[: n + 1]] < sharing[said[:n]]}
        for start in range(len(said), -1, -1):
            runs = groupby(range(len(said)), {*range(start), *(forks or [0])}.__contains__)
            text = " ".join(" ".join(said[n] for n in run) if kept else "…" for kept, run in runs)
            if len(text) <= room:
                break
        return shortened(text, room)

    labels = {name: name if len(name) <= width else label(split[name], width) for name in split}
    if len(set(labels.values())) == len(labels):
        return labels
    return {
        name: f"{n}. {label(said, width - len(str(n)) - 2)}"
        for n, (name, said) in enumerate(split.items(), 1)
    }


def number(amount: float, digits: int = 3) -> str:
    """Rounded to the few digits that a simulation can support."""
    if not math.isfinite(amount):
        return ""
    rounded = float(f"{amount:.{digits}g}") + 0.0  # which turns -0 into 0
    return f"{rounded:,.15g}"


def amount(size: float, digits: int = 3) -> str:
    """As people say it: 483,000, or 9.7 million."""
    for power, scale in SCALES.items():
        if abs(size) >= 10**power:
            return f"{number(size / 10**power, digits)} {scale}"
    return number(size, digits)


def price(cost: float) -> str:
    """One that was stated keeps its digits, and a mean does not."""
    return (
        value(round(cost, 2))
        if math.isclose(cost, round(cost, 2), rel_tol=1e-12)
        else number(cost, 4)
    )


def percent(share: float) -> str:
    """0% and 100% mean none and all."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 - 1e-12 else f"{share:.0%}"


def more(change: str, things: str) -> str:
    return f"{change.lstrip('-')} {'fewer' if change.startswith('-') else 'more'} {things}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 6, joiner: str = "and") -> str:
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f" {joiner} ".join([", ".join(words[:-1]), words[-1]]) if words[1:] else "".join(words)
