"""The choice of policy in the cell that the findings describe."""

from adoption_sim.findings.grid import Grid, rows
from adoption_sim.findings.ledger import Ledger, unit_of
from adoption_sim.results.choice import Ranking, criterion
from adoption_sim.scenario import NO_POLICY


class Choice:
    def __init__(self, grid: Grid) -> None:
        self.grid, self.ranking = grid, Ranking(grid.tables)
        self.at, self.cell = grid.held("policy"), grid.cell()
        table = rows(grid.tables.comparison, self.at)
        self.place = table.index[0] // len(table)  # among the cells
        self.table = table.set_index("policy")
        self.measure = criterion(table)
        self.ranked = self.table.sort_values(["rank", self.measure], ascending=[True, False])
        self.contenders = self.ranking.contenders(self.place)
        self.leader = self.contenders[0]
        self.compared = list(dict.fromkeys([NO_POLICY, self.leader]))
        # The one whose costs and gains are told: the best, doing nothing aside.
        self.subject = next(n for n in (self.leader, *self.ranked.index) if n != NO_POLICY)
        valued = self.measure == "net_benefit"
        self.ledger = Ledger(self.ranked, unit_of(self.cell), self.subject) if valued else None
        # The swept keys that change the choice.
        self.deciding = [key for key in grid.free_settings if self.ranking.changed_by(key).any()]
