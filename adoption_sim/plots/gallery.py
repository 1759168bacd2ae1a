"""The figures that apply to a run, under their file names."""

from collections.abc import Callable, Iterator
from functools import partial

from matplotlib.figure import Figure

from adoption_sim.findings import adoption, patients, words
from adoption_sim.findings.choice import Choice
from adoption_sim.findings.equity import has_groups
from adoption_sim.findings.grid import Grid, rows
from adoption_sim.findings.information import has_doubts
from adoption_sim.plots import appraisal, beliefs, curves, market, parts, policies, sweep
from adoption_sim.plots.style import HEIGHT, WIDTH, stacked
from adoption_sim.results.tables import Tables

# Every figure that a run can have, with its caption.
FIGURES = {
    "market-shares": "The share of each {period}'s patients who get each treatment.",
    "comparison": "Each policy's {gain}.",
    "cost-effectiveness": "What each policy buys, and what it costs.",
    "benefit-by-effect": "How each policy's {gain} would differ with the true effect.",
    "benefit-by-setting": "How each policy's {gain} would differ with {setting}.",
    "acceptability": "Which policy to choose, if outcomes were valued more or less highly.",
    "doubts": "What it would be worth to know each uncertain setting before choosing.",
    "equity": "How each group's patients fare under each policy.",
    "treated-share": "The share of each {period}'s patients who get the treatment.",
    "adoption": "The share of physicians who have ever been convinced.",
    "use": "The share of physicians who are using the treatment, which can fall.",
    "consensus": "The share of replicates that end with every physician using the best option.",
    "final-treated-share": "The share of patients who get the treatment at the end.",
    "final-adoption": "How far adoption has gone by the end.",
    "time-to-half": "How long it takes for half of physicians to adopt.",
    "groups": "Use in each group of physicians.",
    "practices": "Whether practices differ in their use by more than chance.",
    "reasons": "The physicians who have not adopted, by reason.",
    "beliefs": "A few physicians' beliefs, against what it takes to convince them.",
    "prior-to-posterior": "One physician's belief, before and after the run.",
    "familiarity": "How far each physician acts on the updated belief rather than the prior.",
}
MOST_PLOTS = 3  # in one figure, so that it fits a page
SINGLE = (market.plot_market_shares, policies.plot_comparison, curves.plot_curves)


class Exhibit:
    def __init__(self, name: str, *plots: Callable, **terms: str) -> None:
        """The plots go one under another. `terms` fill the gaps in its caption."""
        self.name, self.plots = name, plots[:MOST_PLOTS]
        self.caption = FIGURES[name].format(**terms)

    @property
    def fits_a_phone(self) -> bool:
        """Panels side by side do not."""
        return not self.plots[1:] and getattr(self.plots[0], "func", self.plots[0]) in SINGLE

    def draw(self, result: Tables, width: float = WIDTH) -> Figure:
        height = 2.7 * len(self.plots) if self.plots[1:] else HEIGHT if width == WIDTH else 3.4
        return stacked((width, height), *(partial(plot, result) for plot in self.plots))


def exhibits(result: Tables) -> list[Exhibit]:
    """In the report's order: rivals, the choice of policy, adoption, then single physicians."""
    grid = Grid(result)
    choice = Choice(grid) if result.scenario.policies else None
    found = [
        *(_of_policies(choice) if choice else ()),
        *_of_adoption(grid),
        *_of_physicians(result),
    ]
    if result.scenario.rivals:
        shown = choice.compared if choice else result.policies
        plots = (partial(market.plot_market_shares, where={"policy": name}) for name in shown)
        found.insert(0, Exhibit("market-shares", *plots, period=grid.clock.unit))
    return found


def _of_policies(choice: Choice) -> Iterator[Exhibit]:
    grid, name = choice.grid, words.measure_label(choice.measure, choice.cell)[0]
    gain = name.removesuffix(" over no policy").lower()
    yield Exhibit("comparison", policies.plot_comparison, gain=gain)
    if choice.cell.economics:
        yield Exhibit("cost-effectiveness", appraisal.plot_cost_effectiveness)
    if grid.effect_key or grid.uncertain:
        yield Exhibit("benefit-by-effect", policies.plot_net_benefit, gain=gain)
    if keys := [k for k in (*choice.deciding, *grid.free_settings) if k != grid.effect_key]:
        keys = list(dict.fromkeys(keys))[:MOST_PLOTS]
        plots = (partial(policies.plot_net_benefit, by=key) for key in keys)
        setting = words.listed(map(words.setting, keys))
        yield Exhibit("benefit-by-setting", *plots, gain=gain, setting=setting)
    curve = rows(grid.tables.acceptability, choice.at)
    if len(curve) and curve["p_best"].notna().all() and curve["value_per_success"].any():
        yield Exhibit("acceptability", appraisal.plot_acceptability)
    if has_doubts(grid):
        yield Exhibit("doubts", appraisal.plot_doubts)
    if has_groups(grid):
        yield Exhibit("equity", appraisal.plot_equity)


def _of_adoption(grid: Grid) -> Iterator[Exhibit]:
    result = grid.tables
    plot = curves.plot_curve_panels if grid.free[1:] else curves.plot_curves
    if patients.matter(grid):
        treated = partial(plot, measure="treated_share")
        yield Exhibit("treated-share", treated, period=grid.clock.unit)
    if adoption.matters(grid):
        yield Exhibit("adoption", plot)
    gap = (result.summary["adopted_end"] - result.summary["using_end"]).abs().max()
    if gap > 0.1 or "reversal" in result.summary or not grid.free_settings:
        yield Exhibit("use", partial(plot, measure="using"))
    if grid.free_settings:
        if result.scenario.rivals:
            yield Exhibit("consensus", *_heat_maps(grid, "consensus"))
        if patients.matter(grid) and grid.free_settings[1:]:
            yield Exhibit("final-treated-share", *_heat_maps(grid, "treated_share_end"))
        if adoption.matters(grid):
            yield Exhibit("final-adoption", *_heat_maps(grid, "adopted_end"))
            yield Exhibit("time-to-half", *_heat_maps(grid, "t50", extremes_of="adopted_end"))
    if not result.groups.empty:
        yield Exhibit("groups", curves.plot_groups)
    if not result.practices.empty:
        yield Exhibit("practices", curves.plot_practices)
    if (result.summary["adopted_end"] < 1).any():
        yield Exhibit("reasons", sweep.plot_reasons)


def _heat_maps(grid: Grid, measure: str, extremes_of: str | None = None) -> Iterator[Callable]:
    """A map for each policy whose own settings are swept. Or else one through each cell that the
    findings name: the scenario's own, the lowest and the highest.
    """
    plot, keys = partial(sweep.plot_heat_map, measure=measure), grid.free_settings
    owners = {key: parts.owner(grid, key) for key in keys}
    if any(owners.values()):
        for owner in dict.fromkeys(owners.values()):
            own = [key for key in keys if owners[key] == owner]
            yield partial(plot, x=own[0], y=own[1] if own[1:] else None)
        return
    shares = rows(grid.tables.summary, {"policy": grid.reference["policy"]})[extremes_of or measure]
    cells = (grid.reference, grid.at_row(shares.idxmin()), grid.at_row(shares.idxmax()))
    for levels in dict.fromkeys(tuple(cell[key] for key in keys[2:]) for cell in cells):
        yield partial(plot, where=dict(zip(keys[2:], levels, strict=True)))


def _of_physicians(result: Tables) -> Iterator[Exhibit]:
    cell = beliefs.SampledPhysicians(result).cell
    yield Exhibit("beliefs", beliefs.plot_beliefs)
    yield Exhibit("prior-to-posterior", beliefs.plot_learning)
    if cell.memory.mixes:
        yield Exhibit("familiarity", beliefs.plot_familiarity)
